"""The one inbox: offering a suggestion, listing those that wait, and dismissing them."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence

from ..core import clock, files, secrets, text
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..search import likeness
from ..sync import markers
from ..team import team
from ..workspace import Reader, Writer
from . import dismissals, inbox_files
from .kinds import KINDS
from .suggestion import Evidence, Suggestion

_MOST_EVIDENCE, _MOST_UNRIPE = 50, 100


def _is_duplicate(new: Suggestion, dedupe_keys: list[str], gist: list[str]) -> bool:
    return not set(new.dedupe_keys).isdisjoint(dedupe_keys) or likeness.are_same_hashes(new.gist, gist)


def _quoted(suggestion: Suggestion) -> list[str]:
    """Hashes of the person's sentences, which stay dismissed whatever a model makes of them. "No" says too little."""
    said = (evidence["text"].lower().split() for evidence in suggestion.evidence if evidence["via"] != "observed")
    return [text.digest(*words) for words in said if len(words) > 1]


def _twin(others: Iterable[Suggestion], new: Suggestion) -> Suggestion | None:
    """The waiting suggestion that a new one repeats. Another project's counts only if it is for all projects."""
    near = (
        suggestion
        for suggestion in others
        if suggestion.folder == new.folder or suggestion.everywhere or suggestion.id == new.id
    )
    return next(
        (suggestion for suggestion in near if _is_duplicate(new, suggestion.dedupe_keys, suggestion.gist)), None
    )


def _joined(old: Suggestion, new: Suggestion) -> Suggestion:
    """The first wording stays, unless only the new one can be enforced, or it is a fresh look at the store."""
    is_fresh_look = new.evidence[0]["via"] == "observed" and new.id == old.id
    evidence = {item["key"]: item for item in (*([] if is_fresh_look else old.evidence), *new.evidence)}
    is_better = is_fresh_look or (new.kind == "rule" and old.kind in ("preference", "note"))
    kept = new if is_better else old
    if (old.everywhere or new.everywhere) and not kept.everywhere and "text" in kept.change and not is_fresh_look:
        kept = kept._replace(change={**kept.change, "everywhere": True})
    return kept._replace(
        id=old.id,
        created=old.created,
        evidence=list(evidence.values())[-_MOST_EVIDENCE:],
        dedupe_keys=list(dict.fromkeys([*old.dedupe_keys, *new.dedupe_keys])),
    )


def _fit_to_keep(reader: Reader, drafts: Sequence[Suggestion]) -> Iterator[Suggestion]:
    """The suggestions with secrets blanked, less any that holds a text which was purged."""
    purges = markers.of(reader.tree()).values() if files.names(reader.store.path("purged")) else ()
    for new in drafts:
        distinct = list({evidence["key"]: evidence for evidence in new.evidence}.values())
        evidence: list[Evidence] = [{**evidence, "text": secrets.redact(evidence["text"])} for evidence in distinct]
        data = json.dumps(new).encode()
        if all(markers.scrub(marker, data) == data for marker in purges):
            yield new._replace(evidence=evidence, created=clock.now())


def offer_all(reader: Reader, drafts: Sequence[Suggestion], instead_of: Suggestion | None = None) -> list[Suggestion]:
    """Put each in the inbox, or strengthen the one that it repeats, unless the person has dismissed it."""
    if not drafts:
        return []
    reader.prepare()
    fit, offered = list(_fit_to_keep(reader, drafts)), {}
    if not reader.exists:
        return fit
    marks = {folder: dismissals.committed_marks(reader, folder) for folder in {new.folder for new in fit}}
    with inbox_files.locked(reader):
        others = {suggestion.id: suggestion for suggestion in inbox_files.waiting(reader)}
        refused = inbox_files.dismissals(reader)
        older = others.pop(instead_of.id, None) if instead_of else None
        for new in fit:
            probe = new._replace(dedupe_keys=[*new.dedupe_keys, *_quoted(new)])
            dismissed_here = (dismissal for dismissal in refused if dismissal.folder in ("", new.folder))
            is_dismissed = not marks[new.folder].isdisjoint(probe.dedupe_keys) or any(
                _is_duplicate(probe, dismissal.dedupe_keys, dismissal.gist) for dismissal in dismissed_here
            )
            if twin := _twin(others.values(), new):
                new = _joined(twin, new)
            elif is_dismissed:
                continue
            elif older and older.evidence[0] in new.evidence:  # It goes on under the id that the person has seen.
                new = new._replace(id=older.id, created=older.created)
            if new != twin:
                inbox_files.put(reader, new)
            others[new.id] = offered[new.id] = new
        if older and offered and older.id not in offered:
            inbox_files.remove(reader, older)
        if instead_of and offered:
            inbox_files.remove(reader, instead_of, inbox_files.UNRIPE)
    return list(offered.values())


def offer(reader: Reader, new: Suggestion, instead_of: Suggestion | None = None) -> Suggestion | None:
    return next(iter(offer_all(reader, [new], instead_of)), None)


def keep_unripe(reader: Reader, new: Suggestion) -> None:
    """Keep a suggestion out of sight until it has more evidence. Only the newest are kept."""
    with inbox_files.locked(reader):
        for suggestion in _fit_to_keep(reader, [new]):
            inbox_files.put(reader, suggestion, inbox_files.UNRIPE)
        for suggestion in sorted(
            inbox_files.waiting(reader, inbox_files.UNRIPE), key=lambda suggestion: suggestion.created
        )[:-_MOST_UNRIPE]:
            inbox_files.remove(reader, suggestion, inbox_files.UNRIPE)


def withdraw(reader: Reader, outdated: Sequence[Suggestion]) -> None:
    """Take out suggestions that no longer apply. They may be offered again."""
    for suggestion in outdated:
        inbox_files.remove(reader, suggestion)


def still_applies(reader: Reader, suggestion: Suggestion) -> bool:
    return KINDS[suggestion.action].still_applies(reader, suggestion.change, suggestion)


def refresh(reader: Reader) -> list[Suggestion]:
    """Withdraw what no longer applies, add what the store's state calls for, and return all that waits."""
    reader.refresh(create=team.awaits_a_yes(reader))
    if reader.exists:
        dismissals.restore_undone(reader)
        withdraw(
            reader, [suggestion for suggestion in inbox_files.waiting(reader) if not still_applies(reader, suggestion)]
        )
        offer_all(reader, [suggestion for kind in KINDS.values() for suggestion in kind.find(reader)])
    return waiting(reader)


def waiting(reader: Reader) -> list[Suggestion]:
    """This project's first, and then what was said most often, each followed by the rest of its group."""
    found = inbox_files.waiting(reader)
    home = reader.checkout().home if found else ""
    if reader.caller.actor == "agent":  # A suggestion quotes what the person said in its project.
        found = [suggestion for suggestion in found if suggestion.folder in ("", home)]
    found.sort(key=lambda suggestion: (suggestion.kind != "rule", suggestion.created, suggestion.id))
    found.sort(key=lambda suggestion: (suggestion.folder not in (home, ""), -len(suggestion.evidence)))
    groups: dict[tuple[str, str], list[Suggestion]] = {}
    for suggestion in found:
        groups.setdefault((suggestion.folder, suggestion.group), []).append(suggestion)
    return [suggestion for group in groups.values() for suggestion in group]


def find(reader: Reader, keys: Sequence[str]) -> list[Suggestion]:
    """All of them or a refusal, each by the start of its id."""
    others, found = waiting(reader), {}
    for key in keys:
        matches = [suggestion for suggestion in others if key.strip() and suggestion.id.startswith(key.strip().lower())]
        if not matches:
            raise NotFound(f"No suggestion {text.one_line(key, 40)!r} is waiting.", "see `compounded review list`.")
        if len(matches) > 1:
            raise Refusal(f"{key!r} matches {len(matches)} suggestions.", "give more of the id.")
        found[matches[0].id] = matches[0]
    return list(found.values())


def dismiss(writer: Writer, suggestion: Suggestion, review_id: str) -> None:
    """Say no to a suggestion. A no to a rejection's bare words says nothing of the lesson that a model may find."""
    marks = [*suggestion.dedupe_keys, *([] if suggestion.kind == "rejection" else _quoted(suggestion))]
    with writer.acting_as(writer.caller._replace(review=review_id)):
        KINDS[suggestion.action].decline(writer, suggestion.change)
    committed = dismissals.commit(writer, suggestion, marks, review_id)
    with inbox_files.locked(writer):
        inbox_files.dismiss(writer, suggestion, marks, committed)


def row(suggestion: Suggestion) -> Json:
    """A suggestion as commands print it."""
    shown = ("id", "kind", "summary", "action", "change", "created")
    return {
        **{key: getattr(suggestion, key) for key in shown},
        "group": suggestion.group,
        "project": os.path.basename(suggestion.folder) or None,
        "scope": "global" if suggestion.everywhere else "project",
        "evidence": [
            {key: value for key, value in evidence.items() if key != "key"} for evidence in suggestion.evidence
        ],
        "replay": {key: value for key, value in suggestion.replay.items() if key not in ("calls", "broken_in")} or None,
    }
