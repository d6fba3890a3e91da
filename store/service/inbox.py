"""The one inbox: offering a suggestion, listing those that wait, and dismissing them."""

import json
import os
from collections.abc import Sequence

from compounded.store.base import clock, files, secrets, text
from compounded.store.base.errors import NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.exchange import markers
from compounded.store.model.suggestion import Action, Evidence, Suggestion
from compounded.store.recall import likeness
from compounded.store.repo import inbox_files
from compounded.store.service.workspace import Reader

_SAME = 0.7
_MOST_EVIDENCE = 50


def observed(words: str, where: str = "", time: str = "", via: str = "observed", key: str = "") -> Evidence:
    return {"text": words, "where": where, "time": time, "via": via, "key": key or text.digest(words, where, time)}


def draft(
    kind: str,
    summary: str,
    folder: str,
    action: Action,
    change: Json,
    evidence: list[Evidence],
    same_if: Sequence[str],
    wording: str = "",
    paths: Sequence[str] = (),
) -> Suggestion:
    """Another is this one again if it shares one of the texts `same_if`, or has nearly its `wording`."""
    marks = [text.digest(one) for one in same_if]
    gist = sorted(word if word == likeness.NEGATED else text.digest(word, size=5) for word in likeness.gist(wording))
    summary = text.one_line(summary, 400)
    return Suggestion(marks[0][:8], kind, summary, folder, action, change, evidence, marks, gist, [*paths], {}, "")


def _is_again(new: Suggestion, marks: list[str], gist: list[str]) -> bool:
    return not set(new.marks).isdisjoint(marks) or likeness.overlap(new.gist, gist) >= _SAME


def _quoted(suggestion: Suggestion) -> list[str]:
    """The same sentence again is dismissed too, whatever a model makes of it. "No" says too little for that."""
    said = (one["text"].lower().split() for one in suggestion.evidence if one["via"] != "observed")
    return [text.digest(*words) for words in said if len(words) > 1]


def _twin(reader: Reader, new: Suggestion, meant: str) -> Suggestion | None:
    others = inbox_files.waiting(reader.store)
    near = (one for one in others if one.folder == new.folder or one.everywhere or new.everywhere or one.id == new.id)
    return next((one for one in near if one.id == meant or _is_again(new, one.marks, one.gist)), None)


def _joined(old: Suggestion, new: Suggestion) -> Suggestion:
    """The first wording stays, unless only the new one can be enforced, or it is a fresh look at the store."""
    evidence = {one["key"]: one for one in (*old.evidence, *new.evidence)}
    is_better = (new.kind == "rule" and old.kind in ("preference", "note")) or (
        new.evidence[0]["via"] == "observed" and new.id == old.id
    )
    return (new if is_better else old)._replace(
        id=old.id,
        created=old.created,
        evidence=list(evidence.values())[-_MOST_EVIDENCE:],
        marks=list(dict.fromkeys([*old.marks, *new.marks])),
    )


def _holds_purged_text(reader: Reader, suggestion: Suggestion) -> bool:
    data = json.dumps(suggestion).encode()
    purges = markers.of(reader.tree()).values() if files.names(reader.store.path("purged")) else ()
    return any(markers.scrub(marker, data) != data for marker in purges)


def offer(reader: Reader, new: Suggestion, same_as: str = "") -> Suggestion | None:
    """Put it in the inbox, or strengthen the one that it repeats. None if the person has dismissed it."""
    reader.prepare()
    store = reader.store
    evidence = [
        observed(secrets.redact(one["text"]), one["where"], one["time"], one["via"], one["key"]) for one in new.evidence
    ]
    new = new._replace(evidence=evidence, created=clock.now())
    if _holds_purged_text(reader, new):
        return None
    if not store.exists:
        return new
    with inbox_files.locked(store):
        probe = new._replace(marks=[*new.marks, *_quoted(new)])
        if twin := _twin(reader, new, same_as):
            new = _joined(twin, new)
        elif any(_is_again(probe, one.get("marks", []), one.get("gist", [])) for one in inbox_files.dismissed(store)):
            return None
        inbox_files.put(store, new)
    return new


def withdraw(reader: Reader, outdated: Sequence[Suggestion]) -> None:
    """Take out suggestions that no longer apply. They may be offered again."""
    for suggestion in outdated:
        inbox_files.remove(reader.store, suggestion)


def waiting(reader: Reader) -> list[Suggestion]:
    """This project's first, and then what was said most often."""
    found = inbox_files.waiting(reader.store)
    home = reader.checkout().home if found else ""
    found.sort(key=lambda one: (one.kind != "rule", one.created, one.id))
    return sorted(found, key=lambda one: (one.folder not in (home, ""), -len(one.evidence)))


def find(reader: Reader, keys: Sequence[str]) -> list[Suggestion]:
    """All of them or a refusal, each by the start of its id."""
    others, found = waiting(reader), {}
    for key in keys:
        matches = [one for one in others if key.strip() and one.id.startswith(key.strip().lower())]
        if not matches:
            raise NotFound(f"No suggestion {text.one_line(key, 40)!r} is waiting.", "see `compounded review list`.")
        if len(matches) > 1:
            raise Refusal(f"{key!r} matches {len(matches)} suggestions.", "give more of the id.")
        found[matches[0].id] = matches[0]
    return list(found.values())


def dismiss(reader: Reader, suggestion: Suggestion) -> None:
    """What was dismissed of a rejection's bare words says nothing of the lesson that a model may find in them."""
    with inbox_files.locked(reader.store):
        quoted = [] if suggestion.kind == "rejection" else _quoted(suggestion)
        inbox_files.dismiss(reader.store, suggestion, [*suggestion.marks, *quoted])


def row(suggestion: Suggestion) -> Json:
    """As commands print it."""
    shown = ("id", "kind", "summary", "action", "change", "created")
    return {
        **{key: getattr(suggestion, key) for key in shown},
        "project": os.path.basename(suggestion.folder) or None,
        "scope": "global" if suggestion.everywhere else "project",
        "evidence": [{key: value for key, value in one.items() if key != "key"} for one in suggestion.evidence],
        "replay": suggestion.replay or None,
    }
