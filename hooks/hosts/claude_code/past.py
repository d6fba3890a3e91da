"""Reading whole transcripts, of this client's version or an older one. Anything unexpected is skipped."""

import glob
import os
import re
from collections.abc import Collection, Iterator

from compounded.hooks.hosts.claude_code import messages, project_folders, transcripts
from compounded.hooks.hosts.claude_code.messages import said as said
from compounded.hooks.hosts.claude_code.names import text_of, tool_call, tools_for
from compounded.hooks.protocol import Action
from compounded.hooks.protocol.host import Step
from compounded.store.base.files import Json

_ERROR = rb'"is_error": ?true'
_ANY_STEP = rb'"tool_use"|"role": ?"user"(?!, ?"content": ?\[\{"(?:tool_use_id|type": ?"tool_result))'
_BLOCK = 4 * 1024 * 1024


def sessions(project: str, folder: str = "") -> list[str]:
    if folder:
        below = glob.glob(f"{glob.escape(folder)}/**/*.jsonl", recursive=True)
        found = [path for path in below if "/subagents/" not in path[len(folder) :]]
    else:
        found = project_folders.sessions(project)
    return sorted(found, key=changed, reverse=True)


def _is_prompt(row: Json) -> bool:
    if row.get("type") != "user" or any(map(row.get, ("isMeta", "isSidechain", "isCompactSummary"))):
        return False
    return any(block.get("type") == "text" for block in transcripts.blocks(row))


def _lines(path: str, patterns: list[bytes]) -> Iterator[bytes]:
    """Those in which one of the patterns occurs. Most of a transcript is the output of tools, which is skipped."""
    with open(path, "rb") as file:
        while data := file.read(_BLOCK) + file.readline():
            found = (match.start() for pattern in patterns for match in re.finditer(pattern, data))
            for start in sorted({data.rfind(b"\n", 0, at) + 1 for at in found}):
                yield data[start : end if (end := data.find(b"\n", start)) >= 0 else None]


def _events(path: str, patterns: list[bytes], failed: set[str]) -> Iterator[tuple[str, str, Json]]:
    """Each call and prompt with a time that never goes back, and its folder."""
    latest = ""
    for row in (row for line in _lines(path, patterns) for row in messages.rows_in(line)):
        latest, blocks = max(latest, text_of(row, "timestamp")), transcripts.blocks(row)
        for block in blocks:
            if block.get("type") == "tool_use":
                yield latest, text_of(row, "cwd"), block
            elif block.get("is_error"):
                failed.add(text_of(block, "tool_use_id"))
        if _is_prompt(row):
            yield latest, "", {"stopped": not any(text_of(one, "text").startswith("[Request inter") for one in blocks)}


def steps(path: str, only: Collection[Action] = ()) -> list[Step]:
    names = "|".join(name for action in only for name in tools_for(action))
    patterns = [_ERROR, rb'"name": ?"(?:%s)"' % names.encode() if only else _ANY_STEP]
    failed: set[str] = set()
    parts = [path, *messages.subagents(path)]
    events = sorted((event for part in parts for event in _events(part, patterns, failed)), key=lambda event: event[0])
    found, seen, is_working = list[Step](), set[str](), False
    for _, folder, block in [*events, ("", "", {"stopped": True})]:
        if "stopped" in block:
            found += [Step(None, "", False)] * (is_working and block["stopped"])
            is_working = False
        elif (key := text_of(block, "id")) not in seen:
            seen.add(key)
            found.append(Step(tool_call(text_of(block, "name"), block.get("input"), key), folder, key in failed))
            is_working = True
    return found


def is_own(path: str) -> bool:
    return True  # Its rows are of many kinds, so it takes what no other host claims.


def changed(path: str) -> float:
    return os.path.getmtime(path) if os.path.isfile(path) else 0
