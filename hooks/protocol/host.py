"""What an adapter must offer. Hooks need these only as types, and do not import them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from compounded.hooks.protocol import Abilities, Action, Event, Reply, Shell, ToolCall, Turn
from compounded.store.base.files import Json
from compounded.store.model.session_state import SessionState
from compounded.store.model.skill_row import SkillRow
from compounded.store.service.workspace import Check, Reader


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


NO_ANSWER = "the client gave no answer"


class ModelReply(NamedTuple):
    answer: object = None
    failure: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class Step(NamedTuple):
    """One thing that happened in a session: a tool call or, without one, the agent's stop."""

    call: ToolCall | None
    folder: str
    failed: bool


class Said(NamedTuple):
    """One message in the person's own words, with a little of what it answers."""

    key: str  # The same in every copy of the conversation.
    text: str
    via: Literal["typed", "rejection", "queued", "file"]
    time: str = ""
    answered: str = ""  # The end of what the agent had last said.
    calls: tuple[ToolCall, ...] = ()  # The agent's last few. At a rejection, just the rejected one.
    skill: str = ""  # The learned skill that was running.


class Past(Protocol):
    """Whole sessions, for replaying rules and learning lessons."""

    def sessions(self, project: str, folder: str = "") -> list[str]:
        """The transcripts of a project, or those in a folder. Newest first."""

    def steps(self, path: str, only: Collection[Action] = ()) -> list[Step]:
        """In order, with those of its subagents. With `only`, stops and other calls may be left out."""

    def is_own(self, path: str) -> bool:
        """Whether a transcript is in this host's format."""

    def changed(self, path: str) -> float:
        """When it last grew, or 0 if there is none."""

    def said(self, path: str) -> Iterator[Said]:
        """Never what a tool, a hook or the host itself wrote."""


class Transcripts(Protocol):
    def size(self, path: str) -> int: ...

    def turn(self, path: str, offset: int) -> Turn:
        """What has happened since the transcript had that size."""

    def loaded_another(self, path: str, offset: int, call: str) -> bool:
        """Whether a tool call loaded a skill of the same name that is not ours."""

    def account(self, path: str, offset: int) -> str:
        """The same in words, for the verifier."""

    def is_from_machine(self, event: Event) -> bool:
        """Whether a prompt was sent by the host and not by the person."""


class Skills(Protocol):
    """The host's copies of the learned skills, and which text of each a session holds."""

    def refresh(self, reader: Reader) -> None:
        """Follow a change of the store."""

    def has_copy(self, reader: Reader, skill: SkillRow) -> bool:
        """Whether the host can load this version from our plugin."""

    def load(self, reader: Reader, event: Event, skills: list[SkillRow]) -> None:
        """At a start: bring the copies up to date, and note what the session will hold."""

    def learned_name(self, reader: Reader, event: Event) -> str:
        """The learned skill that a call will load, or "" if it is some other."""

    def check_loaded(self, reader: Reader, event: Event, state: SessionState, skill: SkillRow) -> None:
        """Refuse unless the text that the session holds is the live version."""

    def loaded_version(self, state: SessionState, name: str) -> str: ...

    def typed_text(self, reader: Reader, name: str) -> str:
        """A skill that a prompt names, or "" where the host loads it by itself."""

    def is_supporting_file(self, path: str) -> bool: ...

    def is_own_file(self, path: str) -> bool:
        """Whether a path is a supporting file in the copy of an adopted skill."""


class Native(Protocol):
    """What the host has of its own."""

    def has_skill(self, name: str, folder: str) -> bool: ...

    def instruction_files(self, folder: str) -> list[str]: ...

    def loaded_instructions(self, folder: str) -> list[str]:
        """The texts that the host gives the model by itself."""

    def memory_folder(self, folder: str) -> str:
        """Where it keeps notes of its own about a project, or "" if it has no such thing."""

    def is_memory_shared(self, folder: str) -> bool:
        """Whether that folder serves every project."""

    def projects(self) -> list[str]:
        """The folders in which it has had sessions."""

    def installed_skills(self, folder: str = "") -> list[str]:
        """The folders of the person's own skills, or of a project's. Those of plugins are not among them."""

    def check_adoptable(self, path: str) -> None: ...


class Model(Protocol):
    def is_available(self) -> bool: ...

    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        """A call that goes where the session's calls go, or a refusal. `scratch` is a private folder for its files."""

    def read_reply(self, output: str) -> ModelReply: ...


class Setup(Protocol):
    def install(self, reader: Reader) -> list[str]:
        """Returns the commands that are left for the person to run."""

    def advice(self, reader: Reader, remaining: list[str]) -> list[str]:
        """What the person should know, or do, after an install."""

    def is_present(self) -> bool:
        """Whether the person seems to use this agent."""

    def uninstall(self, reader: Reader) -> None: ...

    def is_installed(self) -> bool:
        """Whether our plugin is there, and the host has been told to load it."""

    def state(self, reader: Reader) -> str:
        """`enabled`, or else what is wrong."""

    def add_extra(self, name: str) -> None:
        """Install one, where our packages are the plugin's to install."""

    def rivals(self) -> list[str]: ...

    def disable(self, names: list[str]) -> None: ...

    def bundled_skills(self) -> dict[str, str]:
        """The label and description of each skill that we bring along."""

    def checks(self) -> dict[str, Check]: ...


class Host(Protocol):
    """Each part is imported when it is first used, since a hook needs only one or two."""

    name: str
    title: str
    abilities: Abilities
    session_variable: str

    def config_folder(self) -> str: ...

    def plugin_folder(self) -> str: ...

    def shell(self) -> Shell: ...

    def briefing(self) -> str:
        """What the model must be told at the start in order to save anything."""

    def route(self) -> str:
        """A checksum of where this session's model calls go."""

    def read_event(self, name: str, payload: Json) -> Event | None:
        """None for an event that does not concern us."""

    def write_reply(self, event: Event, reply: Reply, notices: Sequence[str]) -> str: ...

    def command(self, name: str) -> str:
        """What the person types in a session to run one of our commands."""

    def skill_label(self, name: str) -> str:
        """What the model calls a learned skill."""

    def skill_command(self, name: str) -> str:
        """What the person types to load it."""

    def await_packages(self) -> None:
        """Where its plugin installs ours in the background, wait for that."""

    def refresh_plugin(self, reader: Reader) -> None:
        """Write the plugin again if this package was upgraded since."""

    @property
    def transcripts(self) -> Transcripts: ...

    @property
    def past(self) -> Past: ...

    @property
    def skills(self) -> Skills: ...

    @property
    def native(self) -> Native: ...

    @property
    def model(self) -> Model: ...

    @property
    def setup(self) -> Setup: ...
