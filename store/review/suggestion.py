"""What waits in the inbox for the person's decision: its evidence, and the change that accepting it would make."""

from typing import NamedTuple, TypedDict

from ..core import text
from ..core.files import Json

UNQUOTED = "unquoted"  # The basis of a lesson whose quote is not in the message. It is never accepted unasked.


class Evidence(TypedDict):
    text: str  # The person's own sentence, or what was observed.
    where: str  # A session, a file or a record.
    time: str
    via: str
    key: str  # The same evidence never counts twice.


class Suggestion(NamedTuple):
    id: str
    kind: str  # The word by which the person lists it, such as `rule` or `duplicate`.
    summary: str
    folder: str  # The project that it came from, or "" if it is about no project.
    action: str  # Its entry in the table of kinds.
    change: Json  # The action's arguments.
    evidence: list[Evidence]
    dedupe_keys: list[str]  # Hashes. Two suggestions that share one are duplicates.
    gist: list[str]  # The hashes of its words, by which it is known when it is put differently.
    paths: list[str]  # The files of the store that it quotes.
    replay: Json  # What a trigger would have caught.
    created: str
    basis: str = ""  # A hash of its subject as it was, where a change of that should withdraw it.

    @property
    def group(self) -> str:
        """The subject of a lesson, such as `tests`. Anything else is grouped by its kind."""
        return str(self.change.get("subject") or self.kind)

    @property
    def everywhere(self) -> bool:
        return self.action == "add preference" or bool(self.change.get("everywhere"))


def observed(words: str, where: str = "", time: str = "", via: str = "observed", key: str = "") -> Evidence:
    return {"text": words, "where": where, "time": time, "via": via, "key": key or text.digest(words, where, time)}
