"""Searching, and what is recalled for a prompt or a new session."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from ..core import files
from ..core.errors import Refusal
from ..core.files import Json
from ..search import (
    fulltext,
    ordinary_prompts,
    prompts,
    ranking,
    search,
    second_stage,
    terms,
    whole_store,
)
from ..search.queries import View
from ..search.ranking import Ordinary
from ..search.search import Hit
from ..sessions import conversation
from ..skills.skill_row import SkillRow
from ..workspace import Reader
from . import recall_text

BUDGET = 7000  # Characters of notes for one prompt.
_MOST_NOTES = 5
_ERROR = r"(?i)error|fail|exception|fatal|panic|denied|refused|cannot|not found|no such|timed? ?out"
_TELLING = 2.2


class Found(NamedTuple):
    hit: Hit
    row: Json  # As commands print it.


class Recalled(NamedTuple):
    notes: str
    skills: list[SkillRow]
    hits: list[Hit]  # All that the two hold.


def find(
    reader: Reader, words: str, kinds: list[str], all_branches: bool, limit: int, all_projects: bool = False
) -> list[Found]:
    view = reader.view()
    found = [
        Found(hit, search.row(view.here, hit))
        for hit in search.search(view, words, kinds, all_branches, limit, all_projects)
    ]
    for hit, row in found if all_projects else ():
        project = hit.path.split("/")[1] if hit.path.startswith("projects/") else ""
        row["project"] = files.load(reader.store.path(f"projects/{project}/project.json")).get("name")
    return found


def _ordinary(reader: Reader) -> Ordinary:
    if not reader.settings.sessions_index:
        return ranking.NO_HISTORY
    return ordinary_prompts.load(reader.store, reader.checkout().home)


def first_stage(view: View, prompt: str, gate: bool, limit: int, ordinary: Ordinary) -> list[Hit]:
    """More are ranked than are wanted, since near-duplicates will share a slot."""
    if not (hits := search.recall(view, prompt, gate, 3 * limit, ordinary=ordinary)):
        return []
    from ..search import current

    chosen = current.drop_outdated(view, hits, limit)
    return search.the_few(chosen) if gate else chosen


@contextmanager
def recaller(reader: Reader, both_stages: bool = False) -> Iterator[Callable[[str, bool, int], list[Found]]]:
    """A function from a prompt, whether to use the gate, and a limit, to what is recalled."""
    with ExitStack() as stack:
        embeddings = stack.enter_context(second_stage.opened(reader)) if both_stages else None
        view, ordinary = reader.view(), _ordinary(reader)

        def ask(prompt: str, gate: bool, limit: int) -> list[Found]:
            if embeddings:
                from ..search import deep

                hits = deep.recall(view, embeddings, prompt, gate, limit, ordinary)
            else:
                hits = first_stage(view, prompt, gate, limit, ordinary)
            return [Found(hit, search.row(view.here, hit)) for hit in hits]

        yield ask


def recall(reader: Reader, prompt: str, gate: bool, limit: int, both_stages: bool = False) -> list[Found]:
    with recaller(reader, both_stages) as ask:
        return ask(prompt, gate, limit)


def _is_current(reader: Reader, hit: Hit) -> bool:
    if "teamFile" in hit.data:
        from ..team import team_notes

        return team_notes.is_current(reader.index(), reader.team().source, hit.data["teamFile"])
    try:  # A copy can keep the modification time of its source, but not this one.
        return os.stat(reader.store.path(hit.path)).st_ctime <= files.modified(f"{reader.store.git_dir}/index")
    except OSError:
        return False


def as_on_disk(reader: Reader, hits: list[Hit]) -> list[Hit]:
    """The hits as their files are now. A hook does not look at every file before it searches."""
    stale = [hit for hit in hits if hit.kind != "skill" and not _is_current(reader, hit)]
    if not stale:
        return hits
    from ..team import team_notes

    if any("teamFile" not in hit.data for hit in stale):
        reader.refresh(thorough=True)
    if any("teamFile" in hit.data for hit in stale):
        team_notes.follow(reader.store, reader.index(), reader.team().source, is_outdated=True)
    now = {hit.path: hit for hit in search.by_path(reader.view(), [hit.path for hit in stale])}
    fresh = (now.get(hit.path) if hit in stale else hit for hit in hits)
    return [hit for hit in fresh if hit and ("teamFile" not in hit.data or _is_current(reader, hit))]


def unknown(reader: Reader, hits: list[Hit], prompt: str, known: set[str], most: int = _MOST_NOTES) -> Recalled:
    """Write out the hits that a conversation has not had. This changes no state."""
    new = list({hit.path: hit for hit in hits if hit.key not in known}.values())[:most]
    written = recall_text.render(reader.checkout(), [hit for hit in new if hit.kind != "skill"], prompt, BUDGET)
    return Recalled(written, [SkillRow.from_json(hit.data) for hit in new if hit.kind == "skill"], new)


def for_prompt(reader: Reader, prompt: str) -> list[Hit]:
    """By meaning too where the sentence model is ready, and else by words alone."""
    if is_specific(prompt) and second_stage.is_ready(reader):
        with suppress(Refusal, ImportError):
            return [found.hit for found in recall(reader, prompt, True, _MOST_NOTES, both_stages=True)]
    return first_stage(reader.view(), prompt, True, _MOST_NOTES, _ordinary(reader))


def for_file(reader: Reader, path: str) -> list[Hit]:
    view = reader.view()
    if not (relative := files.path_from(view.here.top, path)):
        return []
    hits = search.by_path(view, fulltext.citing(fulltext.recallable(view), relative))
    return [hit for hit in hits if hit.kind != "summary"]


def for_failure(reader: Reader, output: str) -> list[Hit]:
    """Recall by each of the last lines that tell of an error. One word in common with a note is chance."""
    view, lines = reader.view(), [line[:300] for line in output[-20_000:].splitlines() if line.strip()]
    telling = list(dict.fromkeys(line for line in lines if re.search(_ERROR, line)))[-4:]
    found = (hit for part in (*telling, " ".join(lines[-3:])) for hit in search.recall(view, part, solved_too=True))
    hits = [hit for hit in found if hit.kind not in ("task", "skill", "summary") and hit.evidence.strength >= _TELLING]
    return sorted(hits, key=lambda hit: -hit.confidence)


def beside(reader: Reader, prompt: str, sent: str) -> str:
    """The notes for a prompt, less those that the earlier notes in `sent` hold as they are now."""
    hits = [found.hit for found in recall(reader, prompt, True, _MOST_NOTES) if found.hit.kind != "skill"]
    new = [hit for hit in hits if recall_text.label(hit) not in sent]
    return recall_text.render(reader.checkout(), new, prompt, BUDGET, versioned=True)


def is_specific(prompt: str) -> bool:
    return bool(prompts.specific_terms(prompt))


def proposals_for(reader: Reader, prompt: str) -> list[SkillRow]:
    """The proposals whose hint describes this task."""
    waiting = (
        skill
        for skill in whole_store.pending_skills(reader.index())
        if skill.awaits_verifier and conversation.is_for_here(reader, skill)
    )
    return [skill for skill in waiting if skill.pending and prompts.fits_hint(skill.pending.hint, prompt)]


def _rules_to_search(reader: Reader, all_projects: bool) -> Iterator[tuple[Json, str]]:
    """Each rule as a row, with the words by which it is found."""
    if not (all_projects or conversation.has_rules(reader)):
        return
    from ..rules import enforcing, loading

    everywhere = loading.everything(reader.store).rules if all_projects else []
    for rule in {rule.path: rule for rule in (*enforcing.here(reader).rules, *everywhere)}.values():
        scope = "team" if rule.is_teams else "global" if rule.path.startswith("rules/") else "project"
        row = {"id": rule.name, "kind": "rule", "title": rule.text, "level": rule.level, "scope": scope}
        yield row, " ".join([rule.name, rule.text, *rule.command, *rule.needs_command])


def standing(reader: Reader, words: str, wanted: Sequence[str], all_projects: bool = False) -> list[Json]:
    """The rules and lines of USER.md that hold most of the words, best first. `wanted` names the kinds."""
    asked = set(terms.stems(prompts.query_words(words)))
    candidates = list(_rules_to_search(reader, all_projects)) if "rule" in wanted else []
    for line in reader.preferences().lines if "preference" in wanted else ():
        candidates.append(({"id": "USER.md", "kind": "preference", "title": line, "scope": "global"}, line))
    rows = []
    for row, content in candidates:
        score = len(asked.intersection(terms.stems(terms.words(content)))) / max(len(asked), 1)
        if score >= 0.5:
            rows.append({**row, "name": row["id"], "score": round(score, 4)})
    return sorted(rows, key=lambda row: -row["score"])
