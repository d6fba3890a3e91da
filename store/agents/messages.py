"""What the agent did and the person said, in no host's spelling."""

from typing import Literal, NamedTuple

Action = Literal["shell", "read", "edit", "skill", "schedule", "other"]
# A call that is "unfinished" was sent to the background, or stopped at a time limit. One that was "refused" never ran.
Outcome = Literal["passed", "failed", "unfinished", "refused"]


class ToolCall(NamedTuple):
    action: Action = "other"
    subject: str = ""  # The command line, the file's path, the skill's name as it was spelled, or the prompt scheduled.
    id: str = ""
    tool: str = ""  # The host's name for it.
    text: str = ""  # The lines that an edit adds, or the arguments of a tool that is no shell.
    folder: str = ""  # Where a command runs, if the call names a folder for it.


class UserMessage(NamedTuple):
    """One message in the person's own words, with a little of what it answers."""

    key: str  # The same in every copy of the conversation.
    text: str
    via: Literal["typed", "rejection", "queued", "file"]
    time: str = ""
    answered: str = ""  # The end of what the agent had last said.
    calls: tuple[ToolCall, ...] = ()  # The agent's last few. At a rejection, just the rejected one.
    skill: str = ""  # The learned skill that was running.
    where: str = ""  # Its session or file.


# What a transcript can hold. The first three are the person's own words: typed as a prompt, sent in mid-turn, or given
# with a no to a tool call. "host prompt" opens a turn with words that are not theirs.
EntryKind = Literal[
    "typed",
    "queued",
    "rejection",
    "host prompt",
    "typed skill",
    "interruption",
    "agent",
    "call",
    "result",
    "compaction",
    "title",
]


class Entry(NamedTuple):
    """One thing in a transcript. Turns, messages and the steps of a replay are all derived from these."""

    kind: EntryKind
    id: str = ""  # Of a call, its result or its rejection: the call's.
    time: str = ""
    text: str = ""  # The words, a result's output, or a typed skill's name.
    call: ToolCall | None = None
    outcome: Outcome = "passed"
    folder: str = ""
    branch: str = ""
    subagent: str = ""
    message_key: str = ""  # Of the person's words: the same in every copy of the conversation.
    in_mid_turn: bool = False  # Typed along with a yes to a tool call, so it opens no turn.
    read_as: str = ""  # Of words that were kept after their transcript went: the key that they had there.
    is_command: bool = False  # Typed as a slash command and the words after it.


class Origin(NamedTuple):
    """What a transcript says about its session."""

    session: str  # The id by which the host resumes it.
    folder: str = ""  # In which it began, if that is known.
    is_subagents: bool = False  # Its prompts are not the person's.


class Turn(NamedTuple):
    calls: list[ToolCall]
    recovered: bool  # A tool failed, and the turn went on to others.
    stopped: bool  # The person rejected a tool call or interrupted.
    feedback: list[str]  # What they typed at a rejection.
    failures: dict[str, str]  # The output of each call that failed, by its id. One that never ran has none.


class AutoMemory(NamedTuple):
    """A folder in which the host keeps notes of its own."""

    folder: str = ""
    is_for_all_projects: bool = False
