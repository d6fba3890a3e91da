"""A past session as the index holds it: only its words, in turns, and in no host's spelling."""

from typing import Literal, NamedTuple

# The first three are the person's own words. A "request" is a slash command, or a plan that they approved.
# "changed" and "read" hold the path of a file.
LineKind = Literal["typed", "queued", "rejection", "request", "agent", "command", "changed", "read"]
PERSONS = ("typed", "queued", "rejection", "request")


class Line(NamedTuple):
    kind: LineKind
    text: str
    key: str  # The same when the transcript is read again.
    time: str = ""
    branch: str = ""


class PastSession(NamedTuple):
    path: str  # Of its transcript, which may be gone.
    host: str
    id: str
    folder: str  # In which it began.
    home: str  # The folder that names its project.
    # "listed" is known and not read, as another project's is. A subagent's own transcript is "skipped".
    state: Literal["listed", "read", "skipped", "unknown format", "only kept"] = "listed"
    stamp: str = ""  # Of the transcript, when it was last read.


def in_turns(lines: list[Line]) -> list[list[Line]]:
    """Each prompt opens a turn. A title has no time, and is no turn by itself."""
    turns: list[list[Line]] = []
    for line in lines:
        if not turns or (
            line.kind in ("typed", "request") and any(earlier.time or earlier.kind != "agent" for earlier in turns[-1])
        ):
            turns.append([])
        turns[-1].append(line)
    return turns
