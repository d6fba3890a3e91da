"""From a correction to a revision. It waits in review, and until then the skill loads with the correction beside it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core import clock, text
from ..core.framing import block

if TYPE_CHECKING:
    from ..core.session_state import SessionState
    from ..review.suggestion import Suggestion
    from ..workspace import Reader

_WORDS = 1000


def due(state: SessionState) -> str:
    """A correction without words can only be put into words by the agent. It is asked once."""
    lines = [
        f"The person corrected the skill {skill}. Once that is put right, propose a revision with compounded:authoring."
        for skill in state.pop("revise", {})
    ]
    return block("revise", "\n".join(lines)) if lines else ""


def note(reader: Reader, skill: str, words: str, time: str = "") -> Suggestion | None:
    """Put a correction in the inbox. The words stay on this machine until the person accepts them."""
    from ..project import places
    from ..review import inbox, inbox_files
    from ..review.kinds import skills
    from ..review.suggestion import observed

    session, words = reader.caller.session, text.one_line(words, _WORDS)
    evidence = observed(words, f"session {session}" if session else "skill correct", time or clock.now(), "typed")
    here = reader.checkout()
    folder = here.home if session or here.roots else ""  # Words that were typed outside any project are for all.
    places.note(reader.store, here)
    suggestion = inbox.offer(reader, skills.revision(skill, words, evidence, folder))
    if suggestion and suggestion.folder not in ("", folder):  # Words that a second project has too are for all.
        with inbox_files.locked(reader):
            inbox_files.put(reader, suggestion := suggestion._replace(folder=""))
    return suggestion


def beside(reader: Reader, skill: str) -> str:
    """The corrections that a skill's text does not have yet. Another project gets their edit, and not their words."""
    if not reader.names_in(".git/compounded/inbox"):
        return ""
    from ..review import inbox_files

    lines = []
    for suggestion in inbox_files.waiting(reader):
        if (suggestion.action, suggestion.change.get("name")) == ("revise skill", skill):
            from ..project import places
            from ..review import inbox

            here = reader.checkout()
            is_here = suggestion.folder in ("", here.home) or suggestion.folder in places.others(reader.store, here)
            if inbox.still_applies(reader, suggestion) and is_here:
                lines.append(f"- “{suggestion.change['text']}”")
            elif inbox.still_applies(reader, suggestion):
                lines += [
                    f"- In place of “{edit['old']}”: {edit['new']}" for edit in suggestion.change.get("edits", [])
                ]
    opening = f"The person corrected an earlier use of {skill}, and its text does not say so yet. This comes first:"
    return block("correction", "\n".join([opening, *lines])) if lines else ""
