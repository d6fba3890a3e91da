"""Taking commits back with a new commit. Later work stays."""

from contextlib import suppress

from ..core import files, layout, text
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..git import commits, tombstones
from ..git.commits import CommitMessage
from ..git.migrations import formats
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes, Tree
from ..skills import event_format, ladder, ledger
from ..skills.event_format import SkillEvent
from ..skills.ledger import SkillDraft
from ..skills.tiers import RUNGS
from ..sync import imports_log, line_merge, merge
from . import log, outside_files, points, undo_import, watched

_MERGED_BACK = (
    "other",
    "user",
    "config",
    "record",
    "topic",
    "rule",
    "conflict",
    "readme",
    "project",
    "branch",
    "personal",
    "dismissal",
)


class NothingLeft(Refusal):
    """What was to be undone has been taken back already."""


class _Reversal:
    """The state with one commit after another taken out, newest first."""

    def __init__(self, tx: Transaction) -> None:
        self.tx, self.tree = tx, tx.tree
        self.events: dict[str, list[SkillEvent]] = {}
        self.stays: list[str] = []
        self.undone: list[str] = []  # The commits.

    def take_out(self, after: Tree, before: Tree, keep_sessions: bool = False) -> None:
        changes: Changes = {}
        touched = after.changes_from(before)
        self.undone.append(after.commit)
        after, before = formats.upgraded(after, touched), formats.upgraded(before, touched)
        for path in touched:
            area = layout.area(path)
            if area == "event":
                known = {event["id"] for event in event_format.parse(before.read(path))}
                added = [event for event in event_format.parse(after.read(path)) if event["id"] not in known]
                self.events.setdefault(path.split("/")[1], []).extend(added)
                changes |= ledger.missing_from(self.tree, before, [path])
            elif area == "version":
                changes |= ledger.missing_from(self.tree, before, [path])
            elif area == "outside" and watched.on_disk(self.tx.store, path):
                changes |= self._file(path, after, before)
            elif area in ("project", "branch") and before.get(path) and after.get(path):
                changes |= self._bookkeeping(path, after.json(path), before.json(path))
            elif area in ("project", "branch") and not before.get(path):
                continue  # Other records may have come to depend on it.
            elif area in _MERGED_BACK and not (keep_sessions and "/session/" in path):
                changes |= self._file(path, after, before)
        self.tree = merge.with_skills_placed(self.tree.changed(changes), set(changes))

    def _bookkeeping(self, path: str, after: Json, before: Json) -> Changes:
        """What an undo does to a project's or a branch's file: it takes back what was chosen, not what was observed."""
        current = self.tree.json(path)
        chosen = [
            key for key in ("merged", "movedTo", "linked", "name") if after.get(key) != before.get(key) and current
        ]
        new = {key: value for key, value in current.items() if key not in chosen} | {
            key: before[key] for key in chosen if key in before
        }
        if "merged" in chosen and not new.get("merged"):
            new["held"] = current["tip"]  # Or the next command would notice the same merge again.
        return {path: Blob.of(files.pretty(new))} if new != current else {}

    def _file(self, path: str, after: Tree, before: Tree) -> Changes:
        current = self.tree.get(path)
        if layout.area(path) in ("user", "config") and not before.get(path):
            before = before.changed({path: Blob.of(b"" if path == layout.USER else b"{}\n")})
        if not current and after.get(path):
            return {}
        blob, conflicts = merge.one_file(path, after, self.tree, before)
        if conflicts or (blob and not before.get(path)):
            self.stays.append(f"{path} stays as it is, because it was changed again later.")
            return {}
        if blob and layout.area(path) in ("user", "topic") and self._was_rewritten(path, after, before):
            self.stays.append(f"A line of {path} stays, because it was changed again later.")
        return {path: blob}

    def _was_rewritten(self, path: str, after: Tree, before: Tree) -> bool:
        old, new, current = (text.readable(side.read(path) or b"") for side in (before, after, self.tree))
        return bool(line_merge.rewritten(new, current) - set(old.split("\n")))

    def cancel_events(self, protect_later_work: bool) -> None:
        for name, undone in self.events.items():
            draft = SkillDraft(self.tx.store, self.tree, name)
            counting, ids = ladder.uncancelled(draft.events), {event["id"] for event in undone}
            relied_on = {
                event["version"] for event in counting if event["id"] not in ids and event["type"] != "refused"
            }
            needed = relied_on & {event["version"] for event in undone if event["type"] in ladder.INTRODUCING}
            foundations = (*ladder.INTRODUCING, "verified", "moved") if protect_later_work else ()
            kept = [event for event in undone if event["type"] in foundations and event["version"] in needed]
            if kept:
                self.stays.append(f"The skill {name} stays, because it was verified or used later.")
            elif needed:
                self.tx.store.tell(f"What that version of {name} earned later goes with it. `undo` brings all back.")
            ids &= {event["id"] for event in counting if event["type"] not in ("refused", "history")} - {
                event["id"] for event in kept
            }
            if ids:
                draft.add("cancelled", "", ids=sorted(ids))
                self.tree = self.tree.changed(draft.finish())

    def take_back_promotion(self, name: str, after: Tree, before: Tree) -> None:
        """Later uses can earn a promotion again by themselves, and then it takes a move to undo it."""
        old, new, current = (ledger.load(side, name) for side in (before, after, self.tx.tree))
        draft = SkillDraft(self.tx.store, self.tree, name)
        if not (old.active and new.active and old.live == new.live) or draft.skill.tier == old.tier != new.tier:
            return
        is_promotion = RUNGS.index(new.tier) > RUNGS.index(old.tier)
        if is_promotion and all((skill.live, skill.tier) == (new.live, new.tier) for skill in (current, draft.skill)):
            draft.add("moved", old.live, to=old.tier, base=old.live, reason="Its promotion was undone.")
            self.tree = self.tree.changed(draft.finish())
        elif old.tier != new.tier:
            self.stays.append(f"{name} is {draft.skill.tier}, because of what came later.")

    def commit(self, subject: str, reason: str, target: str = "") -> Json:
        changes = self.tree.changes_from(self.tx.tree)
        if not changes:
            raise NothingLeft(" ".join(["There is nothing left to take back.", *self.stays]), "see `compounded log`.")
        outside_files.write_back(self.tx, changes)
        self.tx.commit(
            CommitMessage("undo", subject, " ".join([reason, *self.stays]), target),
            tombstones.added_to(self.tx.tree, changes),
        )
        for stay in self.stays:
            self.tx.store.tell(stay)
        return {
            "commit": self.tx.tree.commit,
            "subject": text.one_line(subject, 120),
            "stays": self.stays,
            "undone": self.undone,
        }


def _sides(tx: Transaction, entry: Json) -> tuple[Tree, Tree]:
    return Tree(tx.objects, entry["commit"]), Tree(tx.objects, entry["parents"][0])


def commit(tx: Transaction, revision: str = "") -> Json:
    store, imports = tx.store, imports_log.entries(tx.store)
    if revision:
        point = points.find(store, revision)
        if point.kind == "date":
            raise Refusal("A date names no one change.", f"`compounded restore --at {revision!r}` goes back to then.")
        if point.session:
            return session(tx, point.session)
        entry = log.one(store, point.commit)
    elif undo_import.was_last(tx):
        raise Refusal("The last change was the undoing of an import.", "import it again, or name a commit to undo.")
    else:
        emptied = set()  # Reviews in which the person went back on all that they had accepted.
        for entry in log.own_line(store):
            if entry["review"] and entry["review"] not in emptied and not is_housekeeping(entry):
                with suppress(NothingLeft):
                    return review(tx, entry["review"])
                emptied.add(entry["review"])
            elif not entry["review"] and (entry["commit"] in imports or not is_housekeeping(entry)):
                break
    if entry["commit"] in imports or entry["action"] == "import" or len(entry["parents"]) > 1:
        return undo_import.run(tx, entry)
    if (
        not entry["parents"]
        or entry["action"] in ("purge", "upgrade", "watch")
        or not tx.git.is_ancestor(entry["commit"], tx.tree.commit)
    ):
        raise Refusal(
            f"There is nothing to undo in {entry['subject']!r}.", "choose another commit from `compounded log`."
        )
    reversal = _Reversal(tx)
    reversal.take_out(*_sides(tx, entry), keep_sessions=entry["action"].endswith("-add"))
    reversal.cancel_events(False)
    if entry["action"] != "rewind":
        for name in reversal.events:
            reversal.take_back_promotion(name, *_sides(tx, entry))
    return reversal.commit(
        f"undo: {entry['subject']}", f"Takes back the change of {entry['time']}.", entry["target"] or ""
    )


def is_housekeeping(entry: Json) -> bool:
    """A bare `undo` passes over what the store did for its own bookkeeping."""
    return commits.is_housekeeping(entry["action"], entry["actor"])


def review(tx: Transaction, review_id: str) -> Json:
    """Undo all that the person accepted in one sitting."""
    found, reversal = log.of_review(tx.store, review_id), _Reversal(tx)
    for entry in found:
        reversal.take_out(*_sides(tx, entry), keep_sessions=True)
    reversal.cancel_events(False)
    what = found[0]["subject"] if len(found) == 1 else f"a review of {len(found)} changes"
    return reversal.commit(f"undo: {what}", f"Takes back the review of {found[0]['time']}.")


def session(tx: Transaction, prefix: str) -> Json:
    found = log.entries(tx.store, log.Filter(session=prefix)) if prefix.strip() else []
    sessions = {entry["session"] for entry in found}
    if len(sessions) != 1:
        raise NotFound(
            f"{prefix!r} matches {text.count(len(sessions), 'session')} in the log.", "see `compounded log --json`."
        )
    reversal = _Reversal(tx)
    for entry in found:
        if entry["action"] in ("import", "migrate"):
            reversal.stays.append(f"Its import stays: `compounded undo {entry['commit'][:8]}` takes that back.")
        elif entry["parents"] and not (entry["action"] == "undo" and entry["target"] == entry["session"]):
            reversal.take_out(*_sides(tx, entry))
    reversal.cancel_events(True)
    name = sessions.pop()
    return reversal.commit(f"undo: session {name}", f"Takes back {text.count(len(found), 'commit')}.", name)


def back_to(tx: Transaction, earlier: str, subject: str) -> Json:
    """Return to an earlier state of this history."""
    reversal = _Reversal(tx)
    reversal.take_out(tx.tree, Tree(tx.objects, earlier))
    reversal.cancel_events(False)
    return reversal.commit(subject, "What came later stays in history, and `compounded undo` brings it back.")
