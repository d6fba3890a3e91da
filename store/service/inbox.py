"""The one inbox: offering a suggestion, listing those that wait, and dismissing them."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence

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
    return not set(new.marks).isdisjoint(marks) or (bool(gist) and likeness.overlap(new.gist, gist) >= _SAME)


def _quoted(suggestion: Suggestion) -> list[str]:
    """The same sentence again is dismissed too, whatever a model makes of it. "No" says too little for that."""
    said = (one["text"].lower().split() for one in suggestion.evidence if one["via"] != "observed")
    return [text.digest(*words) for words in said if len(words) > 1]


def _twin(others: Iterable[Suggestion], new: Suggestion, meant: str) -> Suggestion | None:
    near = (one for one in others if one.folder == new.folder or one.everywhere or new.everywhere or one.id == new.id)
    return next((one for one in near if one.id == meant or _is_again(new, one.marks, one.gist)), None)


def _joined(old: Suggestion, new: Suggestion) -> Suggestion:
    """The first wording stays, unless only the new one can be enforced, or it is a fresh look at the store."""
    is_fresh_look = new.evidence[0]["via"] == "observed" and new.id == old.id
    evidence = {one["key"]: one for one in (*([] if is_fresh_look else old.evidence), *new.evidence)}
    is_better = is_fresh_look or (new.kind == "rule" and old.kind in ("preference", "note"))
    return (new if is_better else old)._replace(
        id=old.id,
        created=old.created,
        evidence=list(evidence.values())[-_MOST_EVIDENCE:],
        marks=list(dict.fromkeys([*old.marks, *new.marks])),
    )


def _fit_to_keep(reader: Reader, drafts: Sequence[Suggestion]) -> Iterator[Suggestion]:
    """With secrets blanked, and less any that holds a text which was purged."""
    purges = markers.of(reader.tree()).values() if files.names(reader.store.path("purged")) else ()
    for new in drafts:
        evidence: list[Evidence] = [{**one, "text": secrets.redact(one["text"])} for one in new.evidence]
        data = json.dumps(new).encode()
        if all(markers.scrub(marker, data) == data for marker in purges):
            yield new._replace(evidence=evidence, created=clock.now())


def offer_all(reader: Reader, drafts: Sequence[Suggestion], same_as: str = "") -> list[Suggestion]:
    """Put each in the inbox, or strengthen the one that it repeats, unless the person has dismissed it."""
    if not drafts:
        return []
    reader.prepare()
    store, fit, offered = reader.store, list(_fit_to_keep(reader, drafts)), {}
    if not store.exists:
        return fit
    with inbox_files.locked(store):
        others, dismissed = {one.id: one for one in inbox_files.waiting(store)}, inbox_files.dismissed(store)
        for new in fit:
            probe = new._replace(marks=[*new.marks, *_quoted(new)])
            if twin := _twin(others.values(), new, same_as):
                new = _joined(twin, new)
            elif any(_is_again(probe, one.get("marks", []), one.get("gist", [])) for one in dismissed):
                continue
            if new != twin:
                inbox_files.put(store, new)
            others[new.id] = offered[new.id] = new
    return list(offered.values())


def offer(reader: Reader, new: Suggestion, same_as: str = "") -> Suggestion | None:
    return next(iter(offer_all(reader, [new], same_as)), None)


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
