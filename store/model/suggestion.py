"""What waits in the inbox for the person's decision: its evidence, and the change that accepting it would make."""

from typing import Literal, NamedTuple, TypedDict

from compounded.store.base.files import Json

Action = Literal[
    "add rule",
    "set level",
    "delete rule",
    "add preference",
    "write note",
    "revise skill",
    "remove skill",
    "demote skill",
    "use candidate",
    "load unasked",
    "replace",
    "remove preference",
    "adopt branch",
    "bring in",
    "learn",
]


class Evidence(TypedDict):
    text: str  # The person's own sentence, or what was observed.
    where: str  # A session, a file or a record.
    time: str
    via: str
    key: str  # The same evidence never counts twice.


class Suggestion(NamedTuple):
    id: str
    kind: str
    summary: str
    folder: str  # The project that it came from.
    action: Action
    change: Json  # The action's arguments.
    evidence: list[Evidence]
    marks: list[str]  # Hashes, of which any one tells that another suggestion is this one again.
    gist: list[str]  # The hashes of its words, which tell it when it is put differently.
    paths: list[str]  # The files of the store that it quotes.
    replay: Json  # What a trigger would have caught.
    created: str

    @property
    def everywhere(self) -> bool:
        return self.action == "add preference" or bool(self.change.get("everywhere"))
