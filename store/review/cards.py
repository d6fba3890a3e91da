"""A suggestion in words, with its evidence, for wherever the inbox is shown."""

import os

from ..core import text
from .kinds import KINDS
from .suggestion import Evidence, Suggestion

_HOW = {
    "typed": "You said",
    "rejection": "At a rejected call you said",
    "queued": "In mid-turn you said",
    "file": "You wrote",
}
_MOST_SAID, _MOST_OBSERVED = 3, 25


def heading(suggestion: Suggestion) -> str:
    scope = "all projects" if suggestion.everywhere else os.path.basename(suggestion.folder)
    return f"{suggestion.id}  {suggestion.summary}  [{', '.join(filter(None, [suggestion.kind, scope]))}]"


def _line(item: Evidence) -> str:
    where = item["where"][:16] if item["where"].startswith("session ") else item["where"]
    place = ", ".join(filter(None, [where, item["time"][:10]]))
    words = f"{_HOW[item['via']]} “{item['text']}”" if item["via"] in _HOW else item["text"]
    return f"{words} ({place})" if place else words


def details(suggestion: Suggestion) -> list[str]:
    evidence = suggestion.evidence
    if evidence[0]["via"] in _HOW:
        lines = [_line(item) for item in evidence[-_MOST_SAID:]]
        if len(evidence) > 1:
            places = len({item["where"] for item in evidence})
            lines.append(f"That is {len(evidence)} times, in {text.count(places, 'place')}.")
    else:
        lines = [_line(item) for item in evidence[:_MOST_OBSERVED]]
        if len(evidence) > _MOST_OBSERVED:
            lines.append(f"And {len(evidence) - _MOST_OBSERVED} more, which --json lists.")
    return [*lines, *KINDS[suggestion.action].card(suggestion.change, suggestion)]
