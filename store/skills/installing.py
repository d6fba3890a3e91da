"""Installing skills from a repository or a folder."""

import os
import re
from collections.abc import Callable, Sequence

from ..core import files, text
from ..core.errors import GitFailed, NotFound, Refusal
from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from ..workspace import Writer
from . import catalog, folders, ledger, moves, proposals, sources, tracked
from .event_format import Upstream
from .folders import Folder
from .ledger import SkillDraft
from .skill_row import SkillRow
from .tiers import Tier


def _words(folder: Folder) -> str:
    return "\n".join(text.readable(blob.data or b"") for blob in folder.values())


def siblings(folder: Folder, places: dict[str, str]) -> set[str]:
    """The other skills that one refers to: by a path, as a command, in backticks, or as "the NAME skill"."""
    forms = r"(?:\.\./|skills/|(?<![\w./])/|\w:|`)([a-z0-9-]+)|\b([a-z0-9-]+)\W{0,2} skill\b"
    named = {word for match in re.findall(forms, _words(folder)) for word in match if word}
    return {name for name, place in places.items() if named & {name, os.path.basename(place)}}


def _chosen(source: sources.Source, places: dict[str, str], names: Sequence[str]) -> list[str]:
    if not places:
        raise NotFound(f"{source.url} has no SKILL.md.", "check the source, and --ref.")
    known = {key: name for name, place in places.items() for key in (place, os.path.basename(place))} | {
        name: name for name in places
    }
    if missing := [name for name in names if name not in known]:
        raise NotFound(f"{source.url} has no skill {missing[0]!r}.", f"it has {text.some(sorted(places), 20, 64)}.")
    return [known[name] for name in names] or sorted(places)


def _read(
    source: sources.Source, places: dict[str, str], names: list[str]
) -> tuple[dict[str, Folder], dict[str, Refusal]]:
    """These skills and those that they refer to, and why any could not be read."""
    found, refused, waiting = {}, {}, list(dict.fromkeys(names))
    for name in waiting:
        try:
            found[name] = source.read(places[name])
            waiting += sorted(siblings(found[name], places) - {*waiting})
        except Refusal as refusal:
            refused[name] = refusal
    return found, refused


def _is_installed(tx: Transaction, name: str, url: str) -> bool:
    skill = ledger.load(tx.tree, name)
    if skill.tier in (Tier.REMOVED, Tier.REJECTED):
        return False
    if not (skill.current.upstream and skill.current.upstream["url"] == url):
        raise Refusal("You have another skill of that name.", f"`compounded skill remove {name}` makes room.")
    return True


def _commit(tx: Transaction, name: str, folder: Folder, origin: Upstream, is_accepted: bool) -> SkillRow:
    draft = SkillDraft(tx.store, tx.tree, name)
    version, hint = draft.keep(folder), text.one_line(folders.document(folder).fields["description"], 1000)
    draft.add("proposed", version, hint=hint, source="upstream", upstream={**origin, "version": version})
    if draft.skill.project:
        draft.add("scoped", version, project="")
    if is_accepted:
        moves.put_live(draft, version, Tier.TRUSTED, "The person installed it.")
    tracked.update(tx.store, name, None)
    if re.search(r"\.\./\.\./|CLAUDE_PLUGIN_ROOT", _words(folder)):
        tx.store.tell(f"{name} refers to files outside its folder, which are not installed.")
    reason = f"From {origin['url']}" + (f" at {origin['commit']}." if origin["commit"] else ".")
    return catalog.row(
        tx.tree, moves.commit(tx, draft, CommitMessage("propose", f"added as {draft.skill.tier}", reason))
    )


def add(
    writer: Writer,
    typed: str,
    names: Sequence[str],
    ref: str,
    is_native: Callable[[str], bool],
    force: bool,
    is_accepted: bool,
) -> list[SkillRow]:
    """Propose the named skills of a source, or all. Each comes with all that it refers to, or not at all."""
    writer.prepare()
    url, inside = sources.address(writer.store, typed)
    with sources.opened(writer.store, url, ref) as source:
        places = source.skills(inside)
        wanted = _chosen(source, places, names)
        if names:  # Two plugins may each have a skill of one name.
            chosen = {name: places[name] for name in wanted}
            places = source.skills(inside, chosen.values()) | chosen
        found, refused = _read(source, places, wanted)
    for name in list(found):  # Where a sibling reaches a skill by its folder, that is its name.
        own = os.path.basename(places[name])
        if (
            own not in places
            and folders.is_name(own)
            and any(f"../{own}/" in _words(other) for other in found.values())
        ):
            found[own], places[own] = found.pop(name), places.pop(name)
            wanted += [own] * (name in wanted)
    with writer.acting_as(writer.caller._replace(review=files.random_id())), writer.transaction() as tx:
        new = []
        for name, folder in found.items():
            try:
                if not _is_installed(tx, name, source.url):
                    proposals.check(tx, folder, name, "installed", is_native, force)
                    new.append(name)
                elif name in wanted:
                    writer.tell(f"{name} is installed already. `compounded skill update {name}` looks for changes.")
            except GitFailed:
                raise
            except Refusal as refusal:
                refused[name] = refusal
        needs = {name: siblings(found[name], places) for name in new}
        while lacking := [name for name in new if name not in refused and needs[name] & refused.keys()]:
            refused |= {name: Refusal(f"It needs {min(needs[name] & refused.keys())}.") for name in lacking}
        causes = " ".join(f"{name} cannot be added. {refusal.cause}" for name, refusal in refused.items())
        if refused and (names or refused.keys() >= {*new}):
            raise Refusal(causes, next(iter(refused.values())).hint)
        if refused:
            writer.tell(causes)
        if more := [name for name in new if name not in wanted]:
            writer.tell(f"Added too, since they are referred to: {text.some(more, 10)}.")
        origin: Upstream = {"url": source.url, "path": "", "ref": ref, "commit": source.commit, "version": ""}
        return [
            _commit(tx, name, found[name], {**origin, "path": places[name]}, is_accepted)
            for name in new
            if name not in refused
        ]
