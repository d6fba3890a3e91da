"""What the features need of a coding agent: its transcripts, its own files and its model.

Each adapter in `hooks/hosts` is one. A hook needs these only as types, and does not import them.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

from ..core.errors import Refusal
from ..core.files import Json
from ..workspace import Reader
from .messages import AutoMemory, Entry, EntryKind, Origin

NO_ANSWER = "the client gave no answer"


# The failures in which a model did answer, but not as it was asked to.
MISFIT, OUT_OF_TURNS, PROSE = (
    "the reply did not fit the schema",
    "the model ran out of turns",
    "the model answered in prose",
)


class NotSent(Refusal):
    """A call was not made, since it would not have gone where the session's own calls go."""

    OPENING = "nothing was sent"

    def __init__(self, reason: str, hint: str = "") -> None:
        super().__init__(f"{self.OPENING}, since {reason}", hint)


class ModelRequest(NamedTuple):
    model: str
    instructions: str
    schema: Json
    about: str = ""  # The project whose conversations it holds, whose settings bind it also outside a session.
    transcript: str = ""  # The conversation, which tells its provider where a host has several.


class Launch(NamedTuple):
    """A process that reads a prompt on its standard input, and prints the reply."""

    command: list[str]
    environment: dict[str, str]
    folder: str
    attaching_signs: str = "@"  # Those by which a prompt would have the client attach a file or a skill.
    provider: str = ""  # Where it goes, for a host whose sessions can each have another.


class ModelReply(NamedTuple):
    answer: object = None
    failure: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class Log(Protocol):
    """The host's transcripts. `sessions.transcripts` derives everything else from their entries."""

    def sessions(self, project: str) -> list[str]: ...

    def listing(self, project: str = "") -> dict[str, str]:
        """The transcripts that may be a project's, or all, found without opening one. Each has a stamp of its state."""

    def origin(self, path: str, project: str = "") -> Origin:
        """Where a session began. `project` is a guess, for a transcript that holds only a hash of its folder."""

    def resume_command(self, session: str) -> str: ...

    def is_own(self, path: str) -> bool:
        """Whether a transcript is this host's."""

    def is_readable(self, path: str) -> bool:
        """Whether we know the format of one of its transcripts."""

    def new_entries(self, path: str, positions: dict[str, int]) -> Iterator[Entry]:
        """The words and calls after `positions`, which it moves on. A few of those before may come again."""

    def entries(self, path: str, offset: int | None = None, kinds: Collection[EntryKind] = ()) -> Iterator[Entry]:
        """The whole session in order, with its subagents. With an offset, only the main agent's newest since then.

        With `kinds`, entries of other kinds may be left out.
        """

    def size(self, path: str) -> int:
        """The offset of its end."""

    def changed(self, path: str) -> float:
        """When it last grew, or 0 if there is none."""


class HostFiles(Protocol):
    """The skills, instructions and notes that the host has of its own."""

    def has_skill(self, name: str, folder: str) -> bool: ...

    def skill_folder(self, name: str, folder: str) -> str:
        """The folder of the person's or the project's skill that the host loads by this name, or ""."""

    def installed_skills(self, folder: str = "") -> list[str]:
        """The folders of the person's own skills, or of a project's. Those of plugins are not among them."""

    def check_adoptable(self, path: str) -> None: ...

    def instruction_files(self, folder: str) -> list[str]: ...

    def loaded_instructions(self, folder: str) -> list[str]:
        """The texts that the host gives the model by itself."""

    def auto_memory(self, folder: str) -> AutoMemory: ...

    def projects(self) -> list[str]:
        """The folders in which it has had sessions."""


class Model(Protocol):
    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        """A call that goes where the session's calls go, or a refusal. `scratch` is a private folder for its files."""

    def read_reply(self, output: str) -> ModelReply: ...


class Agent(Protocol):
    name: str
    title: str

    def config_folder(self) -> str: ...

    def has_client(self) -> bool:
        """Whether its program is on the PATH."""

    def is_installed(self) -> bool:
        """Whether our plugin is there, and the agent has been told to load it."""

    def account(self) -> str:
        """A checksum of the log-in, endpoint and region, the same in a session and at a terminal."""

    @property
    def log(self) -> Log: ...

    @property
    def native(self) -> HostFiles: ...

    @property
    def model(self) -> Model: ...
