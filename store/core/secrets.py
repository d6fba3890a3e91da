"""Finding credentials in text. A finding says where and what kind, and is never shown with its value."""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from . import files, text
from .errors import SecretFound

# What follows a private key's first line: all up to its closing line or, if that was cut off, the further lines.
_REST_OF_KEY = r"""(?s)(?:(?!-----BEGIN).){0,20000}?(?=-----END)|(?:(?:\\[nr]|[\s>"',·])+[A-Za-z0-9+/=]{16,})*=*"""
_PLACEHOLDER_PARTS = ("example", "your", "xxxx", "placeholder", "redacted", "purged", "dummy", "changeme", "***", "...")
_PLACEHOLDER_WORDS = {"pass", "password", "passwd", "pwd", "secret", "token", "postgres", "root", "guest", "test"}


class Finding(NamedTuple):
    kind: str
    line: int
    value: str
    end: int  # Of the value, in the text.


def _is_placeholder(value: str) -> bool:
    lower = value.lower()
    return (
        lower.removeprefix("my").strip("_-") in _PLACEHOLDER_WORDS
        or lower.endswith(("_password", "_token"))
        or value[0] in "$<{[%"
        or len(set(value)) <= 2
        or any(part in lower for part in _PLACEHOLDER_PARTS)
    )


@cache
def _formats() -> list[files.Json]:
    formats: list[files.Json] = files.load(os.path.join(os.path.dirname(__file__), "secret_formats.json"))["formats"]
    return formats


@cache
def _marks() -> set[str]:
    """A format is looked for only in a text that has one of its marks."""
    return {mark for form in _formats() for mark in form["marks"]}


def _is_random(value: str) -> bool:
    """Words, names, paths and code keep to one class of character for long stretches. Generated text does not."""
    if re.search(r"\w\(.*\)|\w\[.*\]|://|^[~.]?/", value) or not re.search(r"[A-Za-z]", value):
        return False
    if re.fullmatch(r"[0-9a-f-]{24,}", value) or len(re.findall(r"[A-Za-z]\d+(?=[A-Za-z])", value)) > 2:
        return True
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    in_words = sum(len(run) for run in runs if len(run) > 3 and re.search(r"(?i)[aeiou].*[aeiouy]|^.[aeiou]", run))
    return len(runs) >= 5 and len("".join(runs)) < 3.3 * len(runs) and in_words < 0.45 * len(value)


def _is_for_development(url: str, password: str, rest: str) -> bool:
    """A password that repeats the user's name, or a plain word for a server on the same machine."""
    is_local = re.match(r"@(?:localhost|127\.0\.0\.1|\[::1\]|host\.docker\.internal)(?![\w.-]*\w)", rest)
    return f"://{password}:" in url or bool(is_local and len(password) < 16 and not _is_random(password))


def _matches(form: files.Json, content: str) -> Iterator[re.Match[str]]:
    # The second look-behind admits a token that follows an escaped line break in JSON.
    start = "" if form.get("inWord") else r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
    for match in re.finditer(start + form["pattern"], content, re.ASCII):
        value, end = match[match.lastindex or 0], match.end(match.lastindex or 0)
        if _is_placeholder(value) or (form.get("random") and not _is_random(value)):
            continue
        if form["marks"] != ["://"] or not _is_for_development(match[0], value, content[end : end + 40]):
            yield match


def find(content: str) -> list[Finding]:
    found: dict[int, Finding] = {}
    present = set(filter(content.__contains__, _marks()))
    for form in _formats() if present else ():
        if present.isdisjoint(form["marks"]):
            continue
        line, counted = 1, 0
        for match in _matches(form, content):
            line, counted = line + content.count("\n", counted, match.start()), match.start()
            end = match.end(match.lastindex or 0)
            found.setdefault(end, Finding(form["kind"], line, match[match.lastindex or 0], end))
    return list(found.values())


def check(place: str, data: bytes, before: bytes = b"") -> None:
    """Refuse data that holds a secret, unless it is one that the earlier content was already allowed to hold."""
    found = find(text.readable(data))
    allowed = {finding.value for finding in find(text.readable(before))} if found else set()
    for finding in found:
        if finding.value not in allowed:
            raise SecretFound(
                f"{place}, line {finding.line}, holds what looks like {finding.kind}.",
                "take it out, or pass --allow-secret to store it anyway.",
            )


def redact(content: str) -> str:
    """The text with each secret blanked wherever it stands, and with the rest of a private key gone."""
    found, parts, at = sorted(find(content), key=lambda finding: finding.end - len(finding.value)), [], 0
    for finding in found:
        rest = re.compile(_REST_OF_KEY).match(content, finding.end) if finding.kind == "a private key" else None
        start, end = finding.end - len(finding.value), rest.end() if rest else finding.end
        parts += [content[at:start], "REDACTED"] if start >= at else []
        at = max(at, end)
    clean = "".join([*parts, content[at:]])
    for value in {finding.value for finding in found}:
        clean = clean.replace(value, "REDACTED")
    return clean
