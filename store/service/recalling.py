"""Searching, and what is recalled for a prompt or a new session."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from compounded.store.base.files import Json
from compounded.store.index import vectors, whole_store
from compounded.store.model.skill_row import SkillRow
from compounded.store.recall import notes, prompts, search
from compounded.store.recall.search import EVERY_KIND as EVERY_KIND
from compounded.store.recall.search import Hit as Hit
from compounded.store.service.workspace import Reader

BUDGET = 7000  # Characters of notes for one prompt.
_MOST_NOTES = 5


class Found(NamedTuple):
    hit: Hit
    row: Json  # As commands print it.


class Recalled(NamedTuple):
    notes: str
    skills: list[SkillRow]
    hits: list[Hit]  # All that the two hold.


def find(reader: Reader, words: str, kinds: list[str], all_branches: bool, limit: int) -> list[Found]:
    view = reader.view()
    return [Found(hit, search.row(view.here, hit)) for hit in search.search(view, words, kinds, all_branches, limit)]


@contextmanager
def recaller(reader: Reader) -> Iterator[Callable[[str, bool, int], list[Found]]]:
    """A function from a prompt, whether to use the gate, and a limit, to what is recalled."""
    semantic = reader.settings.recall_semantic
    view = reader.view(semantic)
    with vectors.opened(reader.store, semantic) as embedder:
        yield lambda prompt, gate, limit: [
            Found(hit, search.row(view.here, hit)) for hit in search.recall(view, prompt, embedder, gate, limit)
        ]


def recall(reader: Reader, prompt: str, gate: bool, limit: int) -> list[Found]:
    with recaller(reader) as ask:
        return ask(prompt, gate, limit)


def for_prompt(reader: Reader, prompt: str, known: set[str], picked: Sequence[str] = ()) -> Recalled:
    """What a model should be given with a prompt. `picked` paths come first. This changes no state."""
    semantic = reader.settings.recall_semantic
    view = reader.view(semantic)
    with vectors.opened(reader.store, semantic) as embedder:
        hits = {hit.path: hit for hit in [*search.by_path(view, picked), *search.recall(view, prompt, embedder)]}
    new = [hit for hit in hits.values() if hit.key not in known][:_MOST_NOTES]
    written = notes.render(view.here, [hit for hit in new if hit.kind != "skill"], prompt, BUDGET)
    return Recalled(written, [SkillRow.from_json(hit.data) for hit in new if hit.kind == "skill"], new)


def beside(reader: Reader, prompt: str, sent: str) -> str:
    """The notes for a prompt, less those that the earlier notes in `sent` hold as they are now."""
    hits = [found.hit for found in recall(reader, prompt, True, _MOST_NOTES) if found.hit.kind != "skill"]
    new = [hit for hit in hits if notes.label(hit) not in sent]
    return notes.render(reader.checkout(), new, prompt, BUDGET, versioned=True)


def is_specific(prompt: str) -> bool:
    return bool(prompts.specific_terms(prompt))


def proposals_for(reader: Reader, prompt: str) -> list[SkillRow]:
    """The proposals whose hint describes this task."""

    def fits(hint: frozenset[str]) -> bool:
        return len(hint & prompts.specific_terms(prompt)) >= max(min(2, len(hint)), 0.25 * len(hint), 1)

    waiting = (skill for skill in whole_store.pending_skills(reader.index()) if skill.awaits_verifier)
    return [skill for skill in waiting if skill.pending and fits(prompts.specific_terms(skill.pending.hint))]
