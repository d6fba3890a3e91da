"""Having a model give moments to lessons that have none: notes on how to work, and advice that overflows the start."""

from collections.abc import Sequence

from ..agents import calls
from ..agents.protocol import Agent
from ..core import text
from ..core.files import Json
from ..workspace import Reader
from . import filing_request, project_facts, read_marks, reading, tidying
from .suggestion import Suggestion

_CALLS = 10


def suggest(reader: Reader, host: Agent, hosts: Sequence[Agent]) -> list[Suggestion]:
    """Each is asked about once, until its words change."""
    keyed = {text.digest("moment", lesson.text, size=16): lesson for lesson in tidying.without_a_moment(reader)}
    keys = [key for key in keyed if not read_marks.has(reader.store, key)] if not reader.caller.dry_run else []
    offered: list[Suggestion] = []
    if not keys:
        return offered
    filer, facts = reading.filer_for(reader, hosts), project_facts.of(reader.checkout().top)
    for start in range(0, len(keys), filing_request.AT_ONCE)[:_CALLS]:
        batch = keys[start : start + filing_request.AT_ONCE]

        def ask(instructions: str, prompt: str) -> Json:
            return calls.ask(reader, host, "filing", instructions, prompt, on_demand=True, about=filer.home)

        try:
            offered += filer.file([keyed[key] for key in batch], ask, facts)
        except calls.CallFailed as failure:
            reader.tell(f"Not every note on how to work was looked at, since the model's call failed: {failure.cause}.")
            break
        read_marks.add(reader.store, batch)
    if len(keys) > _CALLS * filing_request.AT_ONCE:
        reader.tell("More notes on how to work have no moment yet. The next `tidy` goes on with them.")
    return list({suggestion.id: suggestion for suggestion in offered}.values())
