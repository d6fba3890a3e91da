"""A skill's events, and the files that hold them."""

import json
from collections.abc import Iterable
from typing import Literal, TypedDict

from ..core import text
from ..core.errors import Refusal
from ..core.files import Json

Outcome = Literal["clean", "corrected"]


class _Origin(TypedDict):
    url: str
    path: str  # Of the skill's folder in there.
    ref: str  # The tag, branch or commit that was asked for, or "" for the default branch.
    commit: str
    version: str  # The one that holds upstream's content as it was then, or "" if that has not been fetched yet.


class Upstream(_Origin, total=False):
    lock: str  # The hash in the lock file of the `skills` tool.


class _Stamped(TypedDict):
    id: str
    clock: int
    time: str
    machine: str
    session: str
    type: str
    version: str


class SkillEvent(_Stamped, total=False):
    """A dictionary, so that whatever a later release adds to an event is written back as it came."""

    base: str  # The version that its author saw live.
    hint: str
    project: str
    outcome: Outcome
    to: str
    code: str
    reason: str
    verdict: Json | None
    ids: list[str]
    uses: int
    corrections: int
    streak: int
    record: Json
    source: str
    upstream: Upstream


def parse(data: bytes | None) -> list[SkillEvent]:
    try:
        events: list[SkillEvent] = json.loads(b"[%s]" % b",".join(filter(None, (data or b"").split(b"\n"))))
    except ValueError as error:
        raise Refusal("A file under events/ is not valid JSON.", "run `compounded doctor`.") from error
    return events


def render(events: Iterable[SkillEvent]) -> bytes:
    lines = {(event["clock"], event["id"]): json.dumps(event, ensure_ascii=False, sort_keys=True) for event in events}
    return text.encode("".join(f"{line}\n" for _, line in sorted(lines.items())))
