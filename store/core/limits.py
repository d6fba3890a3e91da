"""Every size, count and nesting limit. docs/privacy.md lists them."""

from .errors import Refusal

KB = 1024
MB = 1024 * KB

RECORD_TEXT = 64 * KB
DOCUMENT = 1 * MB
FRONT_MATTER_NODES = 10_000
NESTING = 32
SKILL_FILE = 256 * KB
SKILL_FOLDER = 20 * MB
SKILL_FILES = 500
RULE_TEXT = 4000
RULE_PATTERN = 2000
TEAM_FILES = {"rules": 1000, "notes": 20_000, "skills": 200}
BULK_TASKS = 10_000
IMPORT_FILE = 200 * MB
IMPORT_FILES = 200_000
YAML_IMPORT = 20 * MB
ARCHIVE = 1024 * MB  # Inflated, unless it hardly inflates, as one around a bundle does.
BUNDLE_BLOB = SKILL_FOLDER
BUNDLE_CHANGES = 2_000_000  # Of files, in a whole history, and for each of its objects:
CHANGES_AN_OBJECT = 40


def in_words(size: int) -> str:
    return f"{size // MB} MB" if size >= MB else f"{size // KB} KB"


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(f"{what} is larger than the limit of {in_words(limit)}.", "shorten it or split it up.")
