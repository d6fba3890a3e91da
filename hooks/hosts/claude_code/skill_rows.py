"""What the transcript's bookkeeping says about skills, which no other host records."""

from itertools import chain, islice

from ..common import logs
from .log import blocks

_RELOAD = "<command-name>/reload-"


def lists_skill(path: str, name: str) -> bool:
    """Whether the host has offered the model a skill by this bare name, as it does one from --add-dir."""
    rows = chain(islice(logs.rows(path), 200), logs.rows(path, 0, [b'"skill_listing"']))
    listings = (row.get("attachment") for row in rows)
    own = (listing for listing in listings if isinstance(listing, dict) and listing.get("type") == "skill_listing")
    lines = (line for listing in own for line in str(listing.get("content")).split("\n"))
    return any(line == f"- {name}" or line.startswith(f"- {name}: ") for line in lines)


def loaded_another(transcript: str, offset: int, call: str) -> bool:
    """Whether a call that named no plugin turned out to load a skill that is not ours."""
    found = logs.rows(transcript, offset, [call.encode()]) if call else ()
    texts = [str(block.get("text")) for row in found if row.get("sourceToolUseID") == call for block in blocks(row)]
    return bool(texts) and not any("/learned/" in text.partition("\n")[0] for text in texts)


def last_reload(path: str) -> str:
    """When the person last had the host reload its skills."""
    found = logs.rows(path, 0, [_RELOAD.encode()], window=16 * logs.WINDOW)
    typed = [row for row in found if any(str(block.get("text")).startswith(_RELOAD) for block in blocks(row))]
    return str(typed[-1].get("timestamp", "")) if typed else ""
