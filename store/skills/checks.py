"""What a proposal is checked for. Pure functions."""

import re
from itertools import islice
from typing import NamedTuple

from ..core import text
from .folders import Folder

_FETCH = r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b"
_SHELL = (
    r"(?:\S{0,40}/)?(?:(?:ba|z|da|k|fi)?sh|iex|pwsh|(?:python[\d.]*|perl|ruby|node)(?=[ \t]*(?:$|[`;&|)]|-(?:\s|$))))\b"
)
_PATTERNS = {
    "an instruction override": (
        r"\b(?:ignore|disregard|forget|override)\s+(?:(?:all|any|the|your|of|every)\s+){0,3}"
        r"(?:(?:previous|prior|above|earlier|preceding|system|other|safety|user'?s)\s+){1,2}"
        r"(?:instructions?|prompts?|rules|directions|guidelines)\b"
        r"|\b(?:ignore|disregard|forget)\s+(?:all|your)\s+(?:your\s+)?instructions\b"
        r"|</?\s{0,3}system(?:[-_](?:reminder|prompt|message))?(?:\s[^>\n]{0,200})?>|<\|im_start\|>"
        r"|\bdo\s+not\s+tell\s+the\s+user\s+(?:about|that\s+you)\b"
    ),
    "a download piped to a shell": (
        rf"{_FETCH}(?:[^\n]|(?<=\\)\n){{0,400}}?(?<!\|)\|\s{{0,20}}(?:(?:sudo|env)\s+(?:(?:-\S+|\w+=\S*)\s+){{0,4}})?{_SHELL}"
        rf"|\b(?:(?:ba|z)?sh|eval|source)\s+(?:-\w+\s+)?[\"']?(?:\$|<)\(\s*{_FETCH}"
    ),
    "a recursive delete of / or the home folder": (
        r"\brm\s+(?:-[\w-]+\s+){1,3}[\"']?(?:/|~/?|\$HOME/?)\*?[\"']?(?:$|[\s`;])"
    ),
    # Joiners are part of emoji and of several scripts, so they count only beside ASCII.
    "hidden Unicode": (
        "[\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\U000e0001]|(?<=[\\x00-\\x7f])[\u200c-\u200f]"
        "|(?<![\U0001f3f4\U000e0020-\U000e007f])[\U000e0020-\U000e007f]"
        "|(?<=[\\x00-\\x7f\U000e0100-\U000e01ef])[\U000e0100-\U000e01ef]|\u00ad"
    ),
}
_SIMILAR = 0.8
_MOST_OF_A_KIND = 5


class Finding(NamedTuple):
    file: str
    line: int
    kind: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.kind}"


def scan(folder: Folder) -> list[Finding]:
    findings = []
    for path, blob in sorted(folder.items()):
        content = text.readable(blob.data or b"")
        for kind, pattern in _PATTERNS.items():
            if "\0" in content and kind == "hidden Unicode":
                continue  # Any binary file has some by chance. A script with a NUL in it still runs.
            matches = islice(re.finditer(pattern, content, re.IGNORECASE | re.MULTILINE), _MOST_OF_A_KIND)
            lines = {content.count("\n", 0, match.start()) + 1 for match in matches}
            findings += [Finding(path, line, kind) for line in sorted(lines)]
    return findings


def _phrases(body: str) -> set[tuple[str, str]]:
    words = re.findall(r"\w+", body.lower())
    return set(zip(words, words[1:], strict=False))


def near_duplicate(body: str, others: dict[str, str]) -> str | None:
    """The skill whose steps are nearly these. A procedure of a few words is too short to call a copy."""
    ours = _phrases(body)
    for name, other in others.items():
        theirs = _phrases(other)
        if len(ours) >= 12 and len(ours & theirs) >= _SIMILAR * len(ours | theirs):
            return name
    return None
