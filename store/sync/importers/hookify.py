"""Reading the rule files of Anthropic's hookify plugin."""

import os
import re

from ...core import documents, files, limits, text
from ...core.errors import Refusal
from ...core.files import Json
from ...rules import rule_format
from ...rules.rule import Rule

_FILE = r"hookify\.(.+?)(?:\.local)?\.md"
_OPERATORS = {"contains": "{}", "not_contains": "{}", "equals": r"\A{}\Z", "starts_with": r"\A{}", "ends_with": r"{}\Z"}
_PLACES = {"command": "matches", "file_path": "matches", "new_text": "adds", "new_string": "adds", "content": "adds"}


def files_in(path: str) -> list[str]:
    """The hookify rule files at a path, which is one such file, a .claude folder or a project."""
    places = (f"{folder}/{name}" for folder in (f"{path}/.claude", path) for name in files.names(folder))
    return [
        place for place in (places if os.path.isdir(path) else [path]) if re.fullmatch(_FILE, os.path.basename(place))
    ]


def _read(path: str) -> tuple[dict[str, str], list[dict[str, str]], str]:
    """A rule file's fields, conditions and message. Patterns stand unquoted, so it is seldom valid YAML."""
    front_matter, message = documents.split(text.decode(files.read_input(path, limits.DOCUMENT), path))
    if front_matter is None:
        raise Refusal("It has no front matter.")
    fields: dict[str, str] = {}
    conditions: list[dict[str, str]] = []
    for line in front_matter.splitlines():
        is_item = line.lstrip().startswith("-")
        if is_item:
            conditions.append({})
        inner = re.sub(r"^\s*-\s*\{(.*)\}\s*$", r"\1", line)
        for pair in re.split(r",\s*(?=(?:field|operator|pattern):)", inner) if is_item else [line]:
            if found := re.match(r"[\s-]*(\w+):(.*)", pair):
                owner = conditions[-1] if conditions and line[0] in " \t-" else fields
                owner[found[1]] = re.sub(r"""^(["'])(.*)\1$""", r"\2", found[2].strip())
    return fields, conditions, message.strip()


def _lookahead(condition: dict[str, str]) -> str:
    """One of several that must all hold. An edit's own text starts with its path, on a line of its own."""
    operator, pattern = condition.get("operator", "regex_match"), condition.get("pattern", "")
    if operator != "regex_match" and operator not in _OPERATORS:
        raise Refusal(f"It has the operator {operator}.")
    wanted = (
        f"(?i:{pattern.removeprefix('(?i)')})"
        if operator == "regex_match"
        else _OPERATORS[operator].format(re.escape(pattern))
    )
    before, wanted = (
        (".*?", re.sub(r"\\Z$", "$", wanted)) if condition["field"] == "file_path" else (r"[\s\S]*?", wanted)
    )
    return f"(?{'!' if operator == 'not_contains' else '='}{before}{wanted})"


def _check_is_portable(event: str, subjects: set[str], tools: list[str]) -> None:
    """Refuse what no rule of ours can express. The subjects are the fields that the conditions look at."""
    unknown = subjects - _PLACES.keys()
    if event not in ("bash", "file", "stop", "all") or unknown or (event == "stop" and subjects):
        raise Refusal(f"A rule cannot look at {', '.join(sorted(unknown)) or 'text'} on {event}.")
    if event == "stop":
        return
    if not subjects or ("command" in subjects and len(subjects) > 1):
        raise Refusal("It has no conditions that one call could meet.")
    if "command" not in subjects and tools and not {"Edit", "Write"} <= {*tools}:
        raise Refusal("A rule on files holds for every way of editing them.")


def _as_one_pattern(conditions: list[dict[str, str]]) -> str:
    first = conditions[0]
    if len(conditions) == 1 and first["field"] != "file_path" and first.get("operator", "regex_match") == "regex_match":
        return f"(?i){first.get('pattern', '').removeprefix('(?i)')}"
    return r"\A" + "".join(map(_lookahead, conditions))


def converted(path: str) -> Rule:
    theirs, conditions, message = _read(path)
    event = theirs.get("event", "all")
    tools = [name for name in theirs.get("tool_matcher", "").split("|") if name.strip("*")]
    if theirs.get("enabled", "true").lower() == "false":
        raise Refusal("It is switched off.")
    pattern = theirs.get("pattern", "")
    if pattern and not conditions and not (event == "stop" and pattern in (".*", ".+")):
        conditions = [{"field": "command" if event == "bash" else "new_text", "pattern": pattern}]
    subjects = {condition.get("field", "") for condition in conditions}
    _check_is_portable(event, subjects, tools)
    fields: Json = {"level": "block" if theirs.get("action") == "block" else "remind"}
    if event == "stop":
        fields["stop"] = True
    elif "command" in subjects:
        fields["tool"] = tools or ["Bash"]
    else:
        fields["edit"] = ["**"]
    for key in ("matches", "adds"):
        if own := [condition for condition in conditions if _PLACES[condition["field"]] == key]:
            fields[key] = [_as_one_pattern(own)]
    name = theirs.get("name") or re.sub(_FILE, r"\1", os.path.basename(path))
    name = re.sub(r"[^a-z0-9]+", "-", name.lower())[:64].strip("-")
    return rule_format.build(f"rules/{name}.md", fields, message or name.replace("-", " "))
