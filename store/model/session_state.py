"""What the hooks keep about a host's session from one event to the next."""

from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from compounded.store.model.rule import Progress


class _Use(TypedDict):
    id: str
    skill: str
    version: str
    offset: int  # Where the transcript ended when the skill loaded.
    phase: Literal["running", "finished", "disturbed"]


class Use(_Use, total=False):
    spoken: bool  # A message arrived while its turn was still running.
    call: str  # The tool call that loaded it by a bare name, which another skill may have too.


class Beginning(TypedDict, total=False):
    time: str
    head: str
    branch: str


class SessionState(TypedDict, total=False):
    folder: str
    transcript: str
    began: Beginning
    loaded: dict[str, str]  # The version of each skill that the host holds.
    loaded_at: str
    altered: dict[str, str]  # For a skill whose copy was changed: the host's last reload before that.
    uses: list[Use]  # Those that are still open, oldest first.
    last: Use
    machine: bool  # The last prompt was not the person's.
    named: list[str]  # The skills that the last prompt named.
    scheduled: list[int]  # Checksums of the prompts that the model has scheduled.
    suggested: list[str]
    prompt: str  # A ticket, by which the selector tells that a newer prompt has come.
    picked: list[str]
    offset: int  # Where the transcript ended when this turn began.
    unnoted: int  # And when the first turn began that had no stop.
    worked: bool  # It has edited or run something.
    remembered: list[str]  # The subjects of what the agent has saved in this turn.
    turn_began: str
    verify: dict[str, str]  # The proposals that this turn's task can test, with their versions.
    substantial: bool
    revise: dict[str, str]  # Corrected skills that the agent has yet to hear of, with any words given to a command.
    progress: dict[str, "Progress"]  # Of each rule that looks back, by its path and what it looks for.
    reminded: list[str]  # Checksums of the calls that a rule has held back once.
    asked: dict[str, list[str]]  # The rules behind each call that waits for the person.
    stops_held: dict[str, bool]  # The rules that have held a stop in this turn, and whether it then went ahead.
    firings: dict[str, dict[str, int]]  # Not yet committed.
    paused: list[str]  # Names of rules, or * for all.
