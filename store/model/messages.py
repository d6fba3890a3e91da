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
