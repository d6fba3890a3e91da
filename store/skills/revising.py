"""Having a correction improve the skill: the agent is asked for a revision, or else the person's words wait."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core import clock
from ..core.framing import block
from ..sessions import conversation

if TYPE_CHECKING:
    from ..core.session_state import SessionState
    from ..workspace import Reader

_REVISE = "propose a revision of it that includes the correction, with compounded:authoring."


def perhaps(skill: str) -> str:
    """Ask for a revision conditionally, where only a model can judge the message and would answer too late."""
    return block("revise", f"If this message corrects how the skill {skill} works, put that right and then {_REVISE}")


def due(state: SessionState) -> str:
    """What the agent is to be asked, once."""
    lines = [
        f"The person corrected the skill {skill}{f': “{words}”' if words else ''}. Once that is put right, {_REVISE}"
        for skill, words in state.pop("revise", {}).items()
    ]
    return block("revise", "\n".join(lines)) if lines else ""


def to_inbox(reader: Reader, skill: str, words: str) -> None:
    from ..review import inbox
    from ..review.kinds import skills
    from ..review.suggestion import observed

    inbox.offer(reader, skills.revision(skill, words, observed(words, "skill correct", clock.now(), "typed")))


def corrected(reader: Reader, skill: str, words: str) -> None:
    """Follow up a correction that a command recorded. In a session, the next prompt asks the agent to revise."""
    if reader.caller.session and conversation.state_of(reader):
        with conversation.editing_state(reader) as state:
            state.setdefault("revise", {})[skill] = words
    elif words.strip():
        to_inbox(reader, skill, words.strip())
        reader.tell("Your reason waits in `compounded review`, as a revision of the skill.")
