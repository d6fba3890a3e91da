"""A rule's front matter as people type it, where YAML would read a glob or a regular expression as something else."""

import json
import re
from collections import Counter

REGEXES = ("adds", "matches", "unless", "unless-asked", "prompt")
GLOBS = ("edit", "needs-edit", "since-edit", "staged", "branch")
COMMANDS = ("command", "needs-command")
TOOLS = ("tool", "needs-tool")
LISTS = (*COMMANDS, *GLOBS, *REGEXES, *TOOLS, "loaded-by", "instead-of")

AGAIN = "_"  # Added to a key that is given once more, since YAML would keep only its last value.

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|“[^”]*”"""
_ONE_GLOB = r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|[^,])+"
_POSIX_CLASSES = {
    "space": r"\s",
    "blank": r" \t",
    "digit": "0-9",
    "alpha": "A-Za-z",
    "alnum": "A-Za-z0-9",
    "upper": "A-Z",
    "lower": "a-z",
}
_REMARK = r"(?:\s+#.*)?"
# Typed alone, as in `edit: .ts`, these mean a kind of file.
_ENDINGS = "c cc cpp cs css go h html java js json jsx kt md php py rb rs sh sql swift toml ts tsx vue yaml yml"
# What other agents call the tools that rules know by Claude Code's names.
_TOOL_NAMES = {
    **dict.fromkeys(("shell", "run_shell_command", "exec_command"), "Bash"),
    "read_file": "Read",
    "write_file": "Write",
    "web_fetch": "WebFetch",
    "google_web_search": "WebSearch",
}


def key_of(typed: str) -> str:
    return typed.strip().lower().replace("_", "-")


def _one(key: str, typed: str) -> str:
    """One value. In double quotes a backslash stays, unless it escapes a quote or another backslash."""
    if quoted := re.fullmatch(rf"({_QUOTED}){_REMARK}", typed):
        inner = quoted[1][1:-1]
        if typed[0] == "'":
            return inner.replace("''", "'")
        escapes = r'\\(["\\/]|u[0-9a-fA-F]{4}|[nrt])'
        return re.sub(escapes, lambda escape: json.loads(f'"{escape[0]}"'), inner)
    if key in REGEXES:  # A # may be part of the pattern, unless it follows one word and stands alone.
        return re.sub(r"^([^\s#]\S*)\s+#\s.*", r"\1", typed)
    return re.sub(r"(?:^|\s+)#.*", "", typed)


def _several(key: str, typed: str) -> list[str]:
    bracketed = re.fullmatch(rf"\[(.*)\]{_REMARK}", typed)
    if not bracketed or (key in REGEXES and re.match(r"\[(?:\^|\w-\w)|\[[^\"'\]]*\].*\]", typed)):
        return [_one(key, typed)]
    items = re.findall(rf"\s*((?:{_QUOTED})(?=\s*(?:,|$))|(?:\{{[^{{}}]*\}}|[^,])+)", bracketed[1])
    return [_one(key, item.strip()) for item in items if item.strip()]


def as_json(front_matter: str) -> str:
    """Front matter with each list of patterns written as JSON. Other fields, and YAML's block forms, are left alone."""
    fields, names = [], Counter[str]()
    for field in re.split(r"\n(?=[^\s#-])", front_matter.removesuffix("\n")):
        name, _, rest = field.partition(":")
        first, *below = (line.strip() for line in rest.split("\n"))
        key, below = key_of(name), [line for line in below if line and not line.startswith("#")]
        if names[key] and key.replace("-", "").isalpha():
            name = name.strip() + AGAIN * min(names[key], 200)
            field = f"{name}:{rest}"
        names[key] += 1
        values = None
        if below and all(line.startswith("- ") for line in below) and first[:1] in ("", "#"):
            values = [_one(key, line[2:].strip()) for line in below]
        elif first and first not in ("null", "~") and (not below or first[0] == "["):
            values = _several(key, " ".join([first, *below])) if first[0] != "[" or "]" in rest else None
        is_read = key in LISTS and values is not None and len(field) < 100_000
        fields.append(f"{name.strip()}: {json.dumps([value for value in values or () if value])}" if is_read else field)
    return "\n".join(fields) + "\n"


def patterns_in(front_matter: str, keys: tuple[str, ...]) -> list[str]:
    """The globs that another tool's front matter has under one of these keys."""
    renamed = re.sub(rf"(?m)^(?:{'|'.join(keys)})\s*:", "edit:", front_matter)
    return [
        load for found in re.findall(rf"(?m)^edit{AGAIN}*: (\[.*\])$", as_json(renamed)) for load in json.loads(found)
    ]


def meant(key: str, value: str) -> list[str]:
    """The patterns that one typed value stands for. Several may be given with commas between them."""
    if key in REGEXES:
        for name, letters in _POSIX_CLASSES.items():
            value = value.replace(f"[:{name}:]", letters)
        value = value.removesuffix("\n") or value  # YAML's block forms end in one.
        as_in_javascript = re.fullmatch(r"/([^/]*\\[^/]*)/([gimsu]*)", value) or re.fullmatch(
            r"/([^/]+)/(g?i|ig)", value
        )
        if as_in_javascript:
            value = ("(?i)" if "i" in as_in_javascript[2] else "") + as_in_javascript[1]
        return [value.replace("\b", r"\b")]
    value = value.strip("\n").replace("\n", ", ")
    parts = re.split(r",\s+|,(?=[\w.-]+ \w)", value) if key in COMMANDS else re.findall(_ONE_GLOB, value)
    parts = [part.strip() for part in parts if part.strip()] or [value]
    if key == "branch":
        return [re.sub(r"^(?:origin|upstream|refs/heads)/", "", part) for part in parts]
    if key in GLOBS:
        return [f"*{part}" if part[:1] == "." and part[1:] in _ENDINGS.split() else part for part in parts]
    return [_TOOL_NAMES.get(part.lower(), part) for part in parts] if key in TOOLS else parts
