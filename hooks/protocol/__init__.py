"""What the handlers know of a coding agent: its events and their replies. `host` says what an adapter must offer."""

from typing import Literal, NamedTuple

from compounded.store.agents.messages import Outcome, ToolCall

Moment = Literal[
    "start",
    "subagent",
    "prompt",
    "command",
    "typed skill",
    "typed own skill",
    "before tool",
    "after tool",
    "stop",
    "after stop",
    "end",
]
Decision = Literal["allow", "ask", "deny"]


class Event(NamedTuple):
    moment: Moment
    name: str  # The host's own word for it, for its reply and the log.
    session: str
    folder: str
    transcript: str = ""
    began_in: str = ""  # The folder in which the session began, where the host says so.
    subagent: str = ""  # Its id, inside one.
    context_lost: bool = False  # At a start: the conversation was cleared or compacted.
    prompt: str = ""  # Or the arguments of a command.
    from_host: bool = False  # The prompt was sent by the host, and not by the person.
    named: tuple[str, ...] = ()  # The learned skills that a prompt names, or the one command or skill that was typed.
    call: ToolCall = ToolCall()
    more_calls: tuple[ToolCall, ...] = ()  # Where one call is several things, as a patch of many files is.
    scheduled: tuple[str, ...] = ()  # At a stop: prompts that the host will send by itself.
    left_on_purpose: bool = False  # At an end: the person closed the session, and it did not merely run out.
    outcome: Outcome = "passed"  # After a tool.
    output: str = ""  # Of a command or a failed tool, or at a stop the agent's last message.
    stopped_before: bool = False  # At a stop: a hook has already held one in this turn.
    key: str = ""  # The same when it is handled again.

    @property
    def failed(self) -> bool:
        return self.outcome in ("failed", "refused")


class Reply(NamedTuple):
    context: str = ""  # For the model.
    decision: Decision | None = None  # On a tool call, a typed skill or a stop. None leaves it to the host.
    reason: str = ""
    consent: str = ""  # How the person can allow it, where they cannot be asked.
    answer: str = ""  # To a command, for the person alone.


class Abilities(NamedTuple):
    ask: bool  # It can put a question to the person before a tool call.
    hide_skills: bool  # It can keep a skill from the model and still let the person type its name.
    wake: bool = False  # A hook that it does not wait for can make the agent go on.
    announces_contexts: bool = True  # It tells of a compaction, and which subagent makes a call.
    context_before_tool: bool = True
    describes_skills: bool = True  # The model sees the descriptions of our bundled skills, and so knows how to save.


class Shell(NamedTuple):
    """What the environment of a command tells about the session that runs it."""

    session: str
    inside: bool
    sandboxed: bool = False
