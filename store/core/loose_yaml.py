"""YAML as people write it, read within limits, and as we write it."""

import json
import re
from contextlib import suppress
from typing import Any

import yaml

from . import limits
from .errors import Refusal
from .files import Json

_FIELD = re.compile(r"([\w-]+)[ \t]*:(?:[ \t\xa0]+|$|(?!//))(.*)", re.DOTALL)
_PROSE = {
    *("description", "title", "name", "decision", "reasoning", "pattern", "solution", "outcome", "impact"),
    *("key", "category", "assignee", "when_to_use", "argument-hint"),
}
_WORDS = ("type", "priority", "status")  # Fields that hold one word of a few, so that what follows a # is a remark.
_ITEM = re.compile(r"(?m)^([ \t]*(?:-[ \t]+(?:[\w-]+:[ \t]+)?|[\w-]+:[ \t]+))([^\s\"'|>&*\[{#!].*?)[ \t]*$")
_SCALARS = (
    ("null", r"~|null|Null|NULL|"),
    ("bool", r"true|True|TRUE|false|False|FALSE"),
    ("int", r"0|-?[1-9]\d{0,17}"),
    ("float", r"-?(?:0|[1-9]\d{0,17})\.(?:0|\d*[1-9])"),
    ("merge", r"<<"),
)


class _Loader(yaml.SafeLoader):
    """Leaves `no`, `007`, `1.10`, `1:30` and dates as the text that was typed."""

    yaml_implicit_resolvers = {None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{p})\Z")) for tag, p in _SCALARS]}


def _check_expansion(source: str, name: str, most: int) -> None:
    """Count nodes with aliases expanded, from the parser's events, before anything is built."""
    sizes: dict[str, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(source, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.AliasEvent):
            recursive = any(anchor == event.anchor for anchor, _ in opened)
            total += most + 1 if recursive else sizes.get(event.anchor or "", 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor or ""] = 1 + len(event.value) // 200
            total += sizes[event.anchor or ""]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor or ""] = total - start
        if len(opened) > limits.NESTING:
            raise Refusal(f"{name} is nested deeper than the limit of {limits.NESTING} levels.", "flatten it.")
        if total > most:
            raise Refusal(f"{name} expands to more than the limit of {most:,} YAML values.", "remove its aliases.")


def _load(source: str, name: str, most: int) -> Any:
    try:
        _check_expansion(source, name, most)
        return json.loads(json.dumps(yaml.load(source, Loader=_Loader), default=str))
    except (ValueError, TypeError, AttributeError, KeyError, IndexError) as error:  # From explicit tags like !!int.
        raise yaml.YAMLError("a value does not fit its tag") from error


def _unreadable(name: str, error: yaml.YAMLError, first_line: int) -> Refusal:
    mark = getattr(error, "problem_mark", None)
    place = f" at line {mark.line + first_line}" if mark else ""
    return Refusal(f"{name} is not valid YAML{place}.", "put quotes around values that hold punctuation.")


def load(source: str, name: str) -> Any:
    try:
        return _load(source, name, limits.FRONT_MATTER_NODES + len(source))
    except yaml.YAMLError as error:
        raise _unreadable(name, error, 1) from error


def _has_hash(key: str, value: str) -> bool:
    """Whether a # in a plain value is part of it, as in `PR #481`, and not the start of a remark."""
    remark = re.fullmatch(r"\S+\s+#\s.*|(?i:true|false)\s+#.*", value) or key.lower() in _WORDS
    return bool(re.search(r"\s#", value)) and not remark


def _quoted_items(key: str, lines: str) -> str:
    """A list or map below a field. Example prompts are sentences, whatever they hold."""

    def quoted(item: re.Match[str]) -> str:
        lead, value = item[1], item[2]
        if key.lower() == "examples" and (dash := re.match(r"[ \t]*-[ \t]+", lead)) and ": " in item[0]:
            lead, value = dash[0], item[0][dash.end() :].strip()
        elif not _has_hash(lead.strip(" \t-:"), value):
            return item[0]
        return lead + json.dumps(value, ensure_ascii=False)

    return lines if re.search(r"(?m)[:-][ \t]+[|>][+-]?[ \t]*$", lines) else _ITEM.sub(quoted, lines)


def _quoted(block: str, name: str) -> str:
    """One top-level field, with its value quoted where YAML would refuse it or drop the part after a #."""
    match = _FIELD.fullmatch(block)
    if not match:
        return block
    key, value = match[1], match[2].strip()
    as_text = f"{key}: {json.dumps(' '.join(part.strip() for part in value.splitlines()), ensure_ascii=False)}"
    nested = not match[2].split("\n")[0].strip()
    if key.lower() in _PROSE and not nested and value[0] not in "\"'|>&*":
        return block if value in ("null", "~") else as_text
    if not nested and (re.match(r"#\w", value) or (value[0] not in "\"'|>&*[{#" and _has_hash(key, value))):
        return as_text
    for lines in (_quoted_items(key, match[2]), match[2]) if nested else (match[2],):
        spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), f"{key}: {lines}")
        with suppress(yaml.YAMLError):
            _check_expansion(spaced, name, limits.FRONT_MATTER_NODES)
            return spaced
    unclosed = value[:1] in ("[", "{") and value.count(value[0]) != value.count("]" if value[0] == "[" else "}")
    return spaced if (nested and key.lower() not in _PROSE) or unclosed else as_text


def _blocks(source: str) -> list[str]:
    """A field each. A sentence that runs on without an indent stays with its field."""
    blocks: list[list[str]] = []
    in_prose = False
    for block in re.split(r"\n(?=[^\s-])", source.strip("\n")):
        if in_prose and not re.match(r"[#\"'<]|[^\s:]+\s*:|[\w-]+(?: [\w()-]+){1,2}:", block):
            blocks[-1].append(block)
        else:
            blocks.append([block])
            in_prose = bool(re.match(r"(?i)(?:description|when_to_use):[ \t]+[^\s\"'|>&*]", block))
    return ["\n".join(lines) for lines in blocks]


def front_matter(source: str, name: str) -> Json:
    blocks = _blocks(source)
    if len(blocks) > limits.FRONT_MATTER_NODES:
        raise Refusal(f"{name} has more than {limits.FRONT_MATTER_NODES:,} front-matter fields.", "remove some.")
    try:
        fields = _load("\n".join(_quoted(block, name) for block in blocks) + "\n", name, limits.FRONT_MATTER_NODES)
    except yaml.YAMLError as error:
        raise _unreadable(f"The front matter of {name}", error, 2) from error
    if not isinstance(fields, dict | None):
        raise Refusal(f"The front matter of {name} is not a list of fields.", "write each as `key: value`.")
    return fields or {}


class _Dumper(yaml.SafeDumper):
    """Double quotes wherever another style would not give the text back exactly."""


def _represent_text(dumper: yaml.SafeDumper, content: str) -> yaml.Node:
    style = None if content.isprintable() and not content[:1].isdigit() else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", content, style)


_Dumper.add_representer(str, _represent_text)


def dump(value: object) -> str:
    return yaml.dump(json.loads(json.dumps(value)), Dumper=_Dumper, allow_unicode=True, sort_keys=False)
