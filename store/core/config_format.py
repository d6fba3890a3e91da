"""Settings. schemas/config.json is the one table of keys, defaults and meanings."""

from typing import Any, Literal, NamedTuple

from compounded import schemas

from . import documents, files, text
from .errors import Refusal
from .files import Json

PATH = "config.json"


_WORDS = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


class Settings(NamedTuple):
    """The settings, in the order of the schema's keys."""

    memory_user_char_limit: int
    memory_auto: bool
    memory_follow: bool
    memory_history: bool
    memory_show: bool
    learn_auto: bool
    learn_accept: Literal["nothing", "advice"]
    recall_selector: Literal["local", "model"]
    recall_semantic: bool
    recall_model: str
    sessions_index: bool
    sessions_keep: bool
    skills_verifier: bool
    skills_verifier_model: str
    skills_judge: Literal["model", "local"]
    skills_daily_cap: int
    skills_model_timeout: int
    skills_nudge: bool
    skills_proposal_ttl_days: int
    privacy_log_token_usage: bool
    auto_session: bool
    auto_session_hours: float
    auto_backup: bool
    backup_interval: int
    max_backup_days: int
    token_optimization: bool
    silent_mode: bool
    editor: str
    sync_url: str
    sync_auto: bool

    def by_key(self) -> Json:
        return dict(zip(keys(), self, strict=True))


def keys() -> dict[str, Json]:
    table: dict[str, Json] = schemas.load("config")["properties"]
    return table


def flatten(nested: Json) -> Json:
    """The keys of each section, joined to its name by a dot. Anything deeper is a value."""
    flat: Json = {}
    for key, value in nested.items():
        is_section = isinstance(value, dict) and value
        flat |= {f"{key}.{name}": item for name, item in value.items()} if is_section else {key: value}
    return flat


def render(flat: Json) -> bytes:
    nested: Json = {}
    for key, value in flat.items():
        section, dot, name = key.partition(".")
        if dot and section not in flat:
            nested.setdefault(section, {})[name] = value
        else:
            nested[key] = value
    return files.pretty(nested)


def parse(data: bytes | None, name: str = PATH) -> Json:
    return flatten(documents.parse_object(data, name)) if data and data.strip() else {}


def rule_for(key: str) -> Json:
    if key not in keys():
        close = text.nearest(key, list(keys())) or next((name for name in keys() if name.endswith(f".{key}")), None)
        raise Refusal(
            f"There is no setting {key!r}.", f"did you mean {close}?" if close else "see `compounded config get`."
        )
    return keys()[key]


def convert(key: str, value: Any) -> Any:
    """The value in its key's type, however it was spelled."""
    rule, word = rule_for(key), str(value).strip().lower()
    if rule["type"] == "boolean":
        if word not in _WORDS:
            raise Refusal(f"{key} must be true or false.", f"try `compounded config set {key} true`.")
        return _WORDS[word]
    if "enum" in rule:
        if word not in rule["enum"]:
            raise Refusal(f"{key} must be one of {', '.join(rule['enum'])}.", f"the default is {rule['default']}.")
        return word
    if rule["type"] == "string":
        if not isinstance(value, str) or len(value) < rule.get("minLength", 0):
            raise Refusal(f"{key} must be some text.", f"the default is {rule['default']!r}.")
        return value
    low, high = rule.get("minimum", 1e-9), rule.get("maximum", 10**9)
    try:
        number = float(word)
    except ValueError:
        number = -1
    if not low <= number <= high or (rule["type"] == "integer" and not number.is_integer()):
        kind = "a whole number" if rule["type"] == "integer" else "a number"
        raise Refusal(f"{key} must be {kind} from {low:.0f} to {high:,}.", f"the default is {rule['default']}.")
    return int(number) if number.is_integer() else number


def validate(data: bytes, name: str = PATH) -> None:
    try:
        known = converted(parse(data, name))
    except Refusal as refusal:
        raise Refusal(refusal.cause if name in refusal.cause else f"{name}: {refusal.cause}", refusal.hint) from refusal
    if problem := schemas.problem("config", known):
        raise Refusal(f"{name}: {problem}.", "see `compounded config get`.")


def converted(values: Json) -> Json:
    """The values that this release knows, each in its type."""
    return {key: convert(key, value) for key, value in values.items() if key in keys()}
