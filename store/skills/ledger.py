"""A skill as it is stored: its events, the content of each version, and the folders that show its tier."""

from collections.abc import Iterable
from typing import Any, cast

from ..core import clock, files, layout, text
from ..core.errors import NotFound
from ..core.store import Store
from ..git.trees import Blob, Changes, Tree, same
from . import event_format, folders, ladder, skill_format
from .event_format import SkillEvent
from .folders import Folder
from .ladder import Skill
from .tiers import Tier

_SEGMENT = 100  # Ticks of the logical clock in one file, which keeps each commit's new blob small.


def events_of(tree: Tree, name: str) -> list[SkillEvent]:
    segments = tree.files_of("event", f"events/{name}") if folders.is_name(name) else {}
    return [event for _, data in tree.objects.contents(segments) for event in event_format.parse(data)]


def load(tree: Tree, name: str) -> Skill:
    return ladder.fold(name, events_of(tree, name))


def is_adopted(events: list[SkillEvent]) -> bool:
    """Whether a skill has an adoption that was not undone."""
    return any(event["type"] == "adopted" for event in ladder.uncancelled(events))


def require(tree: Tree, name: str, removed_too: bool = False) -> Skill:
    name = name.removeprefix("/").removeprefix("learned:")
    skill = load(tree, name)
    if not (skill.live or (removed_too and skill.versions)):
        close = text.nearest(name, [other for other in tree.names("events") if other != name])
        hint = f"did you mean {close}?" if close else "see `compounded skill list`."
        raise NotFound(f"There is no skill {name!r}.", hint)
    return skill


def find_version(skill: Skill, prefix: str) -> str:
    """A version by the start of its id, or by its number in `skill versions`."""
    ids = list(skill.versions)
    number = prefix.removeprefix("v")
    if number.isdecimal() and len(number) < 4 and 1 <= int(number) <= len(ids):
        return ids[int(number) - 1]
    matches = [version for version in ids if version.startswith(prefix)]
    if len(matches) != 1:
        raise NotFound(
            f"{prefix!r} matches {text.count(len(matches), 'version')} of {skill.name}.",
            f"see `compounded skill versions {skill.name}`.",
        )
    return matches[0]


def content(tree: Tree, name: str, version: str) -> Folder:
    root = f"versions/{name}/{version}"
    return {path[len(root) + 1 :]: blob for path, blob in tree.files(root).items()}


def loaded(tree: Tree, name: str, version: str) -> Folder:
    """A version with the bytes of its files."""
    folder = content(tree, name, version)
    return {path: folder[path]._replace(data=data) for path, data in tree.objects.contents(folder)}


def main_file(tree: Tree, name: str, version: str) -> bytes:
    return tree.read(f"versions/{name}/{version}/{skill_format.MAIN_FILE}") or b""


def slots(skill: Skill) -> dict[Tier, str]:
    """The version that each tier's folder shows."""
    return {tier: version for tier, version in ((skill.tier, skill.live), (Tier.PROPOSED, skill.candidate)) if version}


def shown(tree: Tree, name: str) -> dict[str, Blob]:
    return {path: blob for tier in layout.TIERS for path, blob in tree.files(f"skills/.{tier}/{name}").items()}


def placement(tree: Tree, name: str) -> Changes:
    """The changes that make the tier folders show what the events say."""
    skill = load(tree, name)
    wanted: Changes = {}
    for tier, version in slots(skill).items():
        wanted |= {f"skills/.{tier}/{name}/{path}": blob for path, blob in content(tree, name, version).items()}
    if skill.tier is Tier.REJECTED:
        wanted[f"skills/.rejected/{name}/{folders.REASON_FILE}"] = Blob.of(text.encode(skill.current.reason + "\n"))
    changes: Changes = {**dict.fromkeys(shown(tree, name)), **wanted}
    return {path: blob for path, blob in changes.items() if not same(blob, tree.get(path))}


def missing_from(tree: Tree, earlier: Tree, paths: Iterable[str]) -> Changes:
    """What an earlier tree has of these events and versions and a later one lacks, as after a plain `git revert`."""
    changes: Changes = {}
    for path in paths:
        if layout.area(path) == "event":
            now, then = (event_format.parse(side.read(path)) for side in (tree, earlier))
            if {event["id"] for event in then} - {event["id"] for event in now}:
                changes[path] = Blob.of(event_format.render([*then, *now]))
        elif (blob := earlier.get(path)) and not tree.get(path):
            changes[path] = blob
    return changes


class SkillDraft:
    """Events and versions on their way into one commit."""

    def __init__(self, store: Store, tree: Tree, name: str) -> None:
        self.store, self.tree, self.name = store, tree, name
        self.events = events_of(tree, name)
        self.before = self.skill = ladder.fold(name, self.events)
        self.changes: Changes = {}

    def keep(self, folder: Folder) -> str:
        """Store a content, and return its version. A purge can change a version's bytes, so they decide, not the id."""
        version = folders.version_of(folder)
        for known in self.skill.versions:
            if folders.version_of(content(self.tree, self.name, known)) == version:
                return known
        self.changes |= {f"versions/{self.name}/{version}/{path}": blob for path, blob in folder.items()}
        return version

    def add(self, kind: str, version: str, **details: Any) -> None:
        fields = {
            "id": files.random_id(8),
            "clock": max((event["clock"] for event in self.events), default=0) + 1,
            "time": clock.now(),
            "machine": self.store.machine,
            "session": self.store.caller.session,
            "type": kind,
            "version": version,
            **details,
        }
        event = cast(SkillEvent, fields)
        path = f"events/{self.name}/{event['machine']}-{event['clock'] // _SEGMENT}.jsonl"
        segment = event_format.parse(self.tree.changed(self.changes).read(path))
        self.changes[path] = Blob.of(event_format.render([*segment, event]))
        self.events.append(event)
        if kind != "history":
            self.skill = ladder.fold(self.name, self.events)

    def finish(self) -> Changes:
        return {**self.changes, **placement(self.tree.changed(self.changes), self.name)}
