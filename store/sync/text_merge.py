"""Merging Markdown section by section, so that no line ends up under another heading. Symmetric, pure functions."""

import re
from collections import Counter
from typing import NamedTuple

from . import line_merge
from .line_merge import Clashes, has_words

_Key = tuple[str, int]  # A heading, and how many like it came before.


class _Section(NamedTuple):
    heading: str
    lines: list[str]  # The blank lines before the heading, the heading, and the text up to the next one.
    parts: dict[_Key, "_Section"]

    def whole(self) -> list[str]:
        return [*self.lines, *(line for part in self.parts.values() for line in part.whole())]


_NOTHING = _Section("", [], {})


def _level(unit: str) -> int:
    return len(match[1]) if (match := re.match(r"(#{1,6}) ", unit)) else 0


def _parse(units: list[str], has_title: bool) -> _Section:
    """The title of a whole document is a line like any other."""
    path, seen = [_Section("", [], {})], Counter[tuple[int, str]]()
    for unit in units:
        if _level(unit) > has_title:
            gap = []
            while path[-1].lines and not path[-1].lines[-1].strip():
                gap.append(path[-1].lines.pop())
            while _level(path[-1].heading) >= _level(unit):
                path.pop()
            seen[id(path[-1]), unit] += 1
            path[-1].parts[unit, seen[id(path[-1]), unit]] = section = _Section(unit, gap, {})
            path.append(section)
        path[-1].lines.extend(unit.split("\n"))
    return path[0]


def _by_base_key(base: _Section, side: _Section) -> dict[_Key, _Section]:
    """A side's parts. One that has a new heading over most of an old part's text has that part's key."""
    gone = {
        key: set(filter(has_words, part.whole())) - {key[0]}
        for key, part in base.parts.items()
        if key not in side.parts
    }
    parts = {}
    for key, part in side.parts.items():
        if key not in base.parts:
            own = set(part.whole())
            key = next((old for old, lines in gone.items() if 2 * len(lines & own) > len(lines)), key)
            gone.pop(key, None)
        parts[key] = part
    return parts


def _order(base: list[_Key], ours: list[_Key], theirs: list[_Key]) -> list[_Key]:
    """The merged order of parts: that of the side which rearranged them, with the other side's own parts put in."""

    def is_unmoved(side: list[_Key]) -> bool:
        shared = set(side) & set(base)
        return [key for key in side if key in shared] == [key for key in base if key in shared]

    leader, follower = sorted([ours, theirs], key=lambda side: (is_unmoved(side), side))
    order, at = list(leader), len(leader)
    for key in reversed(follower):
        if key in leader:
            at = order.index(key)
        else:
            order.insert(at, key)
    return order


def _merge(base: _Section, ours: _Section, theirs: _Section) -> tuple[list[str], Clashes]:
    old, mine, other = base.whole(), ours.whole(), theirs.whole()
    if old in (mine, other):
        return (other if mine == old else mine), []
    lines, clashes = line_merge.merge(base.lines, ours.lines, theirs.lines)
    sides = base.parts, _by_base_key(base, ours), _by_base_key(base, theirs)
    below: list[str] = []
    for key in _order(*map(list, sides)):
        part, lost = _merge(*(side.get(key, _NOTHING) for side in sides))
        below += part
        clashes += lost
    # What one side wrote in a part that the other deleted needs its heading.
    if base.heading and _NOTHING in (ours, theirs):
        kept = max(ours, theirs, key=lambda side: side.heading)
        heading = kept.lines[: kept.lines.index(kept.heading) + 1]
        written = [line for line in lines if line != kept.heading] + below
        is_edited = kept.heading != base.heading or any(map(has_words, written))
        return [*heading, *written] if is_edited else [], clashes
    if not (ours.heading or theirs.heading):  # A new line with no heading says no more than the same line under one.
        doubled = set(filter(has_words, below)) - set(old)
        doubled -= {line for side in (mine, other) for line, number in Counter(side).items() if number > 1}
        lines = [line for unit in line_merge.units(lines) if unit not in doubled for line in unit.split("\n")]
    return lines + below, clashes


def merge(base: str, ours: str, theirs: str) -> tuple[str, Clashes]:
    if base in (ours, theirs) or ours == theirs:
        return (theirs if ours == base else ours), []
    texts = [line_merge.units(text.removesuffix("\n").split("\n") if text else []) for text in (base, ours, theirs)]
    has_title = all(_level(unit) != 1 for units in texts for unit in [*filter(has_words, units)][1:])
    lines, clashes = _merge(*(_parse(units, has_title) for units in texts))
    return "".join(f"{line}\n" for line in lines), clashes
