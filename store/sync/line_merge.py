"""Merging a run of lines, with the same result whichever side is ours. Pure functions."""

import heapq
import re
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

Clashes = list[tuple[str, str]]  # The kept and the other text of each line that both sides rewrote differently.


class _Edits(NamedTuple):
    lines: list[str | None]  # What became of each line of the base.
    added: dict[int, list[str]]  # New lines, by the line of the base that they come before.


def _pairs(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Which new line rewrites which old one: by likeness, or else by position."""
    pairs, start = [], 0
    for at, line in enumerate(old if len(old) * len(new) <= 2500 else []):
        ratios = [
            (SequenceMatcher(None, line[:300], other[:300]).ratio(), -to) for to, other in enumerate(new) if to >= start
        ]
        if ratios and max(ratios)[0] > 0.5:
            pairs.append((at, -max(ratios)[1]))
            start = pairs[-1][1] + 1
    return pairs or [(at, at) for at in range(min(len(old), len(new)))]


def _edits(base: list[str], side: list[str]) -> _Edits:
    edits = _Edits(list(base), {})
    for tag, start, end, new_start, new_end in SequenceMatcher(None, base, side, len(base) > 2000).get_opcodes():
        if tag == "equal":
            continue
        new, taken = side[new_start:new_end], 0
        edits.lines[start:end] = [None] * (end - start)
        for at, to in _pairs(base[start:end], new):
            edits.lines[start + at] = new[to]
            edits.added.setdefault(start + at, []).extend(new[taken:to])
            taken = to + 1
        edits.added.setdefault(end, []).extend(new[taken:])
    return edits


def has_words(text: str) -> bool:
    return any(letter.isalnum() for letter in text)


def units(lines: list[str]) -> list[str]:
    """The lines, with each fenced block of code as one."""
    found: list[str] = []
    fence = ""
    for line in lines:
        if fence:
            found[-1] += f"\n{line}"
            fence = "" if line.strip().startswith(fence) else fence
        else:
            found.append(line)
            fence = next(iter(re.findall(r"^\s*(`{3,}(?=[^`]*$)|~{3,})", line)), "")
    return found


def _in_context(lines: list[str]) -> list[tuple[str, str]]:
    """Each unit after what gives it meaning: an indented line's parent, or the words that lead into a table."""
    found, parent = [], ""
    for unit in units(lines):
        depends = unit.startswith((" ", "\t", "|")) and bool(unit.strip())
        found.append((f"{parent}\n" if depends else "", unit))
        parent = unit if unit.strip() and not depends else parent
    return found


def _side_by_side(first: list[str], second: list[str]) -> list[str]:
    """Two stretches that share no text. Single bullets interleave, and prose stays whole."""
    left, right = sorted([first, second])
    if left == right or not (any(left) and any(right)):
        return max(left, right, key=lambda side: (any(side), len(side)))
    bullets = [[unit for unit in side if unit] for side in (left, right)]
    if all(unit.startswith(("- ", "* ")) for side in bullets for unit in side):
        before, after = (([""] if "" in (left[end], right[end]) else []) for end in (0, -1))
        return [*before, *heapq.merge(*bullets), *after]
    return left + right


def _both(mine: list[str], other: list[str]) -> list[str]:
    """What two sides added at one place, with the text that they share once. Blank lines tie nothing together."""
    if not (mine and other):
        return mine or other
    sides = [_in_context(side) for side in sorted([mine, other])]
    first, second = ([unit for _, unit in side] for side in sides)
    keys, other_keys = ([key if key[0] or has_words(key[1]) else object() for key in side] for side in sides)
    merged: list[str] = []
    for tag, start, end, other_start, other_end in SequenceMatcher(
        None, keys, other_keys, len(keys) > 2000
    ).get_opcodes():
        left, right = first[start:end], second[other_start:other_end]
        merged += left if tag == "equal" else _side_by_side(left, right)
    return [line for unit in merged for line in unit.split("\n")]


def _without_doubles(lines: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    allowed = Counter(_in_context(ours)) | Counter(_in_context(theirs))
    kept, seen = [], Counter[tuple[str, str]]()
    for key in _in_context(lines):
        seen[key] += 1
        if seen[key] <= max(allowed[key], 1) or not has_words(key[1]):
            kept += key[1].split("\n")
    return kept


def _follow_moves(base: list[str], mover: _Edits, other: _Edits) -> None:
    """Where one side moved a line and the other rewrote it, the new words go to the new place."""
    for at, line in enumerate(base):
        now = other.lines[at]
        if mover.lines[at] is None and now not in (line, None) and has_words(line):
            for added in (added for added in mover.added.values() if line in added):
                added[added.index(line)], other.lines[at] = str(now), line


def merge(base: list[str], ours: list[str], theirs: list[str]) -> tuple[list[str], Clashes]:
    if base in (ours, theirs) or ours == theirs:
        return (theirs if ours == base else ours), []
    first, other = (_edits(base, side) for side in sorted([ours, theirs]))
    _follow_moves(base, first, other)
    _follow_moves(base, other, first)
    lines, clashes = [], []
    for at in range(len(base) + 1):
        lines += _both(first.added.get(at, []), other.added.get(at, []))
        if at < len(base):
            results = {first.lines[at], other.lines[at]} - {base[at]} or {base[at]}
            written = sorted(line for line in results if line is not None)  # An edit outlives a deletion.
            lines += written[-1:]
            clashes += [(written[1], written[0])] if len(written) == 2 else []
    return _without_doubles(lines, ours, theirs), clashes


def rewritten(base: str, side: str) -> set[str]:
    """The lines of the base that the side has changed, as opposed to kept or deleted."""
    old = base.split("\n")
    return {line for line, now in zip(old, _edits(old, side.split("\n")).lines, strict=True) if now not in (line, None)}
