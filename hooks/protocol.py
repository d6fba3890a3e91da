"""What the handlers know of a coding agent. A host is an adapter that fits `Host`, and a line in `hosts.NAMES`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from compounded.store.base.files import Json

if TYPE_CHECKING:
    from compounded.store.model.session_state import SessionState
    from compounded.store.model.skill_row import SkillRow
    from compounded.store.service.workspace import Check, Reader

Moment = Literal["start", "subagent", "prompt", "command", "typed skill", "before tool", "after tool", "stop", "end"]
Action = Literal["shell", "read", "edit", "skill", "schedule", "other"]
Decision = Literal["allow", "ask", "deny"]


class ToolCall(NamedTuple):
    action: Action = "other"
    subject: str = ""  # The command line, the file's path, the skill's name as it was spelled, or the prompt scheduled.
    id: str = ""


class Turn(NamedTuple):
    calls: list[ToolCall]
    recovered: bool  # A tool failed, and the turn went on to others.
    stopped: bool  # The person rejected a tool call or interrupted.
    feedback: list[str]  # What they typed at a rejection.


class Event(NamedTuple):
    moment: Moment
    name: str  # The host's own word for it, for its reply and the log.
    session: str
    folder: str
    transcript: str = ""
    in_subagent: bool = False
    context_lost: bool = False  # At a start: the conversation was cleared or compacted.
    prompt: str = ""  # Or the arguments of a command.
    prompt_id: str = ""
    named: tuple[str, ...] = ()  # The learned skills that a prompt names, or the one command or skill that was typed.
    call: ToolCall = ToolCall()
    scheduled: tuple[str, ...] = ()  # At a stop: prompts that the host will send by itself.
    left_on_purpose: bool = False  # At an end: the person closed the session, and it did not merely run out.


class Reply(NamedTuple):
    context: str = ""  # For the model.
    decision: Decision | None = None  # On a tool call or a typed skill. None leaves it to the host.
    reason: str = ""
    answer: str = ""  # To a command, for the person alone.


class Abilities(NamedTuple):
    ask: bool  # It can put a question to the person before a tool call.
    hide_skills: bool  # It can keep a skill from the model and still let the person type its name.


class Shell(NamedTuple):
    """What the environment of a command tells about the session that runs it."""

    session: str
    inside: bool
    by_model: bool


class ModelRequest(NamedTuple):
    model: str
    instructions: str
    schema: Json


class Launch(NamedTuple):
    """A process that reads a prompt on its standard input, and prints the reply."""

    command: list[str]
    environment: dict[str, str]
    folder: str


class ModelReply(NamedTuple):
    answer: object = None
    failure: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class Transcripts(Protocol):
    def size(self, path: str) -> int: ...

    def turn(self, path: str, offset: int) -> Turn:
        """What has happened since the transcript had that size."""

    def account(self, path: str, offset: int) -> str:
        """The same in words, for the verifier."""

    def is_from_machine(self, event: Event) -> bool:
        """Whether a prompt was sent by the host and not by the person."""


class Skills(Protocol):
    """The host's copies of the learned skills, and which text of each a session holds."""

    def refresh(self, reader: "Reader", changed: set[str]) -> None:
        """Follow a change of the store."""

    def load(self, reader: "Reader", event: Event, skills: "list[SkillRow]") -> None:
        """At a start: bring the copies up to date, and note what the session will hold."""

    def learned_name(self, reader: "Reader", event: Event) -> str:
        """The learned skill that a call will load, or "" if it is some other."""

    def check_loaded(self, reader: "Reader", event: Event, state: "SessionState", skill: "SkillRow") -> None:
        """Refuse unless the text that the session holds is the live version."""

    def loaded_version(self, state: "SessionState", name: str) -> str: ...

    def is_supporting_file(self, path: str) -> bool: ...


class Native(Protocol):
    """What the host has of its own."""

    def has_skill(self, name: str, folder: str) -> bool: ...

    def instruction_files(self, folder: str) -> list[str]: ...

    def loaded_instructions(self, folder: str) -> list[str]:
        """The texts that the host gives the model by itself."""

    def memory_folder(self, folder: str) -> str: ...


class Model(Protocol):
    def is_available(self) -> bool: ...

    def launch(self, reader: "Reader", request: ModelRequest) -> Launch: ...

    def read_reply(self, output: str) -> ModelReply: ...


class Setup(Protocol):
    def install(self, reader: "Reader") -> list[str]:
        """Returns the commands that are left for the person to run."""

    def uninstall(self) -> None: ...

    def state(self) -> str: ...

    def rivals(self) -> list[str]: ...

    def disable(self, names: list[str]) -> None: ...

    def bundled_skills(self) -> dict[str, str]:
        """The label and description of each skill that we bring along."""

    def checks(self) -> "dict[str, Check]": ...


class Host(Protocol):
    """Each part is imported when it is first used, since a hook needs only one or two."""

    name: str
    title: str
    abilities: Abilities
    session_variable: str

    def config_folder(self) -> str: ...

    def plugin_folder(self) -> str: ...

    def shell(self) -> Shell: ...

    def read_event(self, name: str, payload: Json) -> Event | None:
        """None for an event that does not concern us."""

    def write_reply(self, event: Event, reply: Reply, notices: Sequence[str]) -> str: ...

    def skill_label(self, name: str) -> str:
        """What the model calls a learned skill."""

    def skill_command(self, name: str) -> str:
        """What the person types to load it."""

    def refresh_plugin(self, reader: "Reader") -> None:
        """Write the plugin again if this package was upgraded since."""

    @property
    def transcripts(self) -> Transcripts: ...

    @property
    def skills(self) -> Skills: ...

    @property
    def native(self) -> Native: ...

    @property
    def model(self) -> Model: ...

    @property
    def setup(self) -> Setup: ...
