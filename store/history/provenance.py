"""Where a memory came from, and what memory held at an earlier time."""

from ..core import kinds, layout, text
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..core.store import Store
from ..git.migrations import formats
from ..git.trees import Tree, snapshot
from ..notes import note_format, record_format
from ..rules import rule_format
from ..sessions import given
from ..skills import catalog, ledger
from . import log, targets


def _user_lines(store: Store, wanted: str) -> list[Json]:
    """`wanted` is a line's number, some of its words, or "" for every line."""
    with snapshot(store) as tree:
        lines = text.readable(tree.read(layout.USER) or b"").split("\n")
    chosen = [
        (number, line)
        for number, line in enumerate(lines, 1)
        if line.strip() and (str(number) == wanted if wanted.isdecimal() else wanted.lower() in line.lower())
    ]
    commits = log.blame(store, layout.USER) if chosen else []
    found = []
    for number, line in chosen:
        entry = commits[min(number, len(commits)) - 1]
        origin = log.first_with(store, layout.USER, line) if entry["action"] == "undo" else None
        found += [{"line": number, "text": line, **step} for step in (entry, origin) if step]
    return found


def why(store: Store, typed: str) -> list[Json]:
    """The commits behind a target, newest first, each with its actor, session, branch and reason."""
    (name, _, line), paths = typed.partition(":"), tuple[str, ...]([layout.USER])
    if name.lower() in ("user", "user.md"):
        found = _user_lines(store, line)
    else:
        try:
            target = targets.resolve(store, typed)
        except NotFound:
            found = _user_lines(store, typed) if typed.strip() else []
        else:
            found = log.entries(store, log.Filter(target.paths))
            paths = target.paths
            if target.kind == "skill":
                with snapshot(store) as tree:
                    tier = ledger.load(tree, target.name).tier
                found = [{**entry, "tier": tier} for entry in found]
    if not found:
        raise NotFound(
            f"Nothing in the store matches {typed!r}.", "name a rule, skill or note, an id, or words of USER.md."
        )
    if last := given.last(store, paths):
        found[0] = {**found[0], "lastGiven": {"time": last[0], "session": last[1]}}
    return found


def memory_at(store: Store, commit: str, projects: list[str] | None) -> Json:
    """USER.md, the skills, and the rules, notes and records of some projects or of all."""
    records, topics, rules = [], [], []
    with snapshot(store, commit) as then:
        tree = formats.upgraded(then)
        folders = [
            "topics",
            "rules",
            *(["projects"] if projects is None else [f"projects/{project}" for project in projects]),
        ]
        blobs = {path: blob for folder in folders for path, blob in tree.files(folder).items()}
        for path, data in tree.objects.contents(blobs):
            try:
                if layout.area(path) == "record":
                    records.append({**record_format.parse(path, data), "kind": kinds.of_path(path).name, "path": path})
                elif layout.area(path) == "topic":
                    fields, body = note_format.parse(path, data)
                    topics.append({**fields, "body": body, "path": path})
                elif layout.area(path) == "rule":
                    rule = rule_format.parse(path, data)
                    rules.append({"name": rule.name, "text": rule.text, **rule_format.fields_of(rule), "path": path})
            except Refusal:
                store.tell(f"{path} could not be read at that commit.")
        preferences = text.readable(tree.read(layout.USER) or b"")
        return {
            "commit": commit,
            "user": preferences,
            "skills": [row.as_json() for row in catalog.rows(tree)],
            "rules": rules,
            "topics": topics,
            "records": records,
        }


def contents_at(tree: Tree, target: targets.Target) -> dict[str, str]:
    shown = (
        [f"skills/.{tier}/{target.name}/SKILL.md" for tier in layout.TIERS] if target.kind == "skill" else target.paths
    )
    if target.kind == "outside":
        shown = [path for place in target.paths for path in tree.files(place)]
    tree = formats.upgraded(tree, shown)
    return {path: text.readable(data) for path in shown if (data := tree.read(path)) is not None}
