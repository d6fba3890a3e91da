"""A line for USER.md speaks as the person in every session, so one from the agent needs their word."""

from ..core import secrets, text
from ..core.errors import Refusal
from ..review import inbox
from ..review.kinds.notes import ADD_PREFERENCE, NewNote
from ..review.suggestion import observed
from ..sessions import conversation
from ..workspace import Writer
from . import asked_to_remember, note_format, user
from .preferences import Preferences, bare

_LONGEST = 400  # As much as a card shows.


def add(writer: Writer, line: str) -> Preferences:
    """Add a line. The agent's waits in the inbox instead, unless the person asked for it in this turn."""
    is_asked_for = asked_to_remember.covers(conversation.state_of(writer).get("asked", []), line)
    if writer.caller.actor != "agent" or is_asked_for or not line.strip():
        return user.add_preference(writer, line)
    words, found = text.one_line(bare(line)), user.preferences(writer)
    if words in found.lines:
        return found
    if len(words) > _LONGEST:
        raise Refusal(f"That line has more than {_LONGEST} characters.", "shorten it, or save it as a note.")
    secrets.check("The line", text.encode(words))
    change: NewNote = {"name": note_format.slug(words)[:40].strip("-.") or "preference", "text": words}
    evidence = observed("The agent wants this in USER.md, where it speaks as you.", "the agent")
    if not inbox.offer(writer, ADD_PREFERENCE.draft("preference", words, change, [evidence], wording=words)):
        raise Refusal("The person has dismissed that line.", "they can add it themselves, in a terminal.")
    writer.tell("That line is not in USER.md yet. It waits for the person's yes in `compounded review`.")
    return found
