"""What the hooks keep about a host's session from one event to the next. Each part has one owner."""

from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from ..rules.deciding import RuleState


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


class Login(TypedDict, total=False):
    hidden: list[str]  # The variables and options that log the session in, and that its hooks do not get.
    account: str  # A checksum of its account, endpoint and region, where a terminal can work out the same.


class LoadedSkills(TypedDict, total=False):
    """Which text of each skill the host holds. Its adapter keeps this."""

    loaded: dict[str, str]  # The version of each.
    loaded_at: str
    altered: dict[str, str]  # For a skill whose copy was changed: the host's last reload before that.


class SkillUses(TypedDict, total=False):
    """Kept by `learning.uses` and `learning.revising`."""

    uses: list[Use]  # Those that are still open, oldest first.
    last: Use
    revise: dict[str, str]  # Its keys are the skills that were corrected without words, until the agent is told.


class CurrentTurn(TypedDict, total=False):
    """Set by the prompt's handler, and used up by the stop's."""

    machine: bool  # The prompt was not the person's.
    asked: list[int]  # Checksums of what the prompt asked the agent to remember.
    named: list[str]  # The skills that the prompt named.
    offset: int  # Where the transcript ended when the turn began.
    unnoted: int  # And when the first turn began that had no stop.
    turn_began: str
    unjudged_since: float  # The start of the first turn whose changes no model has read yet.
    told_unjudged: bool
    verify: dict[str, str]  # The proposals that the turn's task can test, with their versions.
    remembered: list[str]  # The subjects of what the agent has saved in it.
    substantial: int  # How much work the last turn did.
    proposed: dict[str, str]  # What it proposed from a sandbox, with the versions.
    judged: float  # The start of the last turn whose changes a model was given.
    findings: list[str]  # What it found, for the next prompt.


class RecallState(TypedDict, total=False):
    suggested: list[str]  # The verified skills that the person has been told of.
    prompt: str  # A ticket, by which the selector tells that a newer prompt has come.
    picked: list[str]
    branch: str  # The one whose brief it had last.
    briefed: float  # When it was given the context that opens a session.
    given: list[int]  # A checksum for each line of that.


class RunningSubagent(TypedDict):
    id: str
    is_new: bool  # It has yet to get the context that opens a session.


class SessionState(LoadedSkills, SkillUses, CurrentTurn, RecallState, total=False):
    folder: str  # Where the session began.
    transcript: str
    handled: dict[str, tuple[float, list[Any]]]  # What the last events have used up, and when.
    began: Beginning
    worked: bool  # It has edited or run something.
    scheduled: list[int]  # Checksums of the prompts that the model has scheduled.
    last_prompt_at: int  # The size of the transcript then, where only that tells of a compaction.
    subagent: RunningSubagent  # Kept by `events.contexts`.
    rules: "RuleState"  # Changed by `enforcement.decide`, and by a pause.
