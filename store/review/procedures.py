"""Skills that come out of history: a job that was spelled out in three sessions, or lessons that are its steps."""

from collections.abc import Sequence

from ..core import text
from ..workspace import Reader
from . import inbox, inbox_files
from .kinds import skills
from .known_lessons import Known
from .suggestion import Evidence, Suggestion, observed

_ENOUGH = 3


def _draft(reader: Reader, name: str, steps: str, evidence: list[Evidence]) -> Suggestion:
    summary = f"Propose the skill {name}: {steps.strip().splitlines()[0]}"
    change: skills.NewSkill = {"name": name, "text": steps.strip()}
    return skills.PROPOSE_SKILL.draft("procedure", summary, change, evidence, folder=reader.checkout().home)


def spelled_out(reader: Reader, name: str, steps: str, said: Evidence, earlier: Suggestion | None) -> Suggestion | None:
    """Note one more telling of a job. It stays out of sight until enough sessions have had one."""
    evidence = {evidence["key"]: evidence for evidence in (*(earlier.evidence if earlier else ()), said)}
    new = _draft(reader, earlier.change["name"] if earlier else name, steps, list(evidence.values()))
    is_offered = earlier in inbox_files.waiting(reader)
    if not is_offered and len({evidence["where"] for evidence in new.evidence}) < _ENOUGH:
        inbox.keep_unripe(reader, new)
        return None
    return inbox.offer(reader, new, instead_of=earlier)


def from_lessons(reader: Reader, name: str, steps: str, lessons: Sequence[Known]) -> Suggestion | None:
    own = {
        known_lesson.text: known_lesson for known_lesson in lessons if known_lesson.kind not in ("skill", "dismissed")
    }
    if len(own) < _ENOUGH or not steps.strip():
        return None
    evidence = [
        observed(f"A step: {text.one_line(known_lesson.text, 300)}", known_lesson.label, known_lesson.since)
        for known_lesson in own.values()
    ]
    return inbox.offer(reader, _draft(reader, name, steps, evidence))
