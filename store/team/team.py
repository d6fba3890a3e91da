"""The team's folder: what it holds, the person's yes to it, and what has changed there."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..core import files, text
from ..core.errors import Refusal
from ..core.files import Json
from ..git.trees import Blob
from ..rules.rule import Rule
from ..workspace import Reader, Writer
from . import choices, folder, rules

if TYPE_CHECKING:
    from .branch_changes import Change

_MOST_NAMED, _NOTES_READ = 3, 100


class Contents(NamedTuple):
    rules: list[Rule]
    notes: dict[str, str]  # By its path, the title of each. Only the first have one, and only before the yes.
    skills: dict[str, str]  # The description of each, by its name.
    problems: folder.Problems

    def in_words(self) -> str:
        counts = {"rule": len(self.rules), "note": len(self.notes), "skill": len(self.skills)}
        return ", ".join(text.count(number, noun) for noun, number in counts.items() if number) or "nothing yet"


def contents(reader: Reader) -> Contents:
    """What the folder holds, whether or not the person has said yes. Once they have, the index knows its notes."""
    from . import skills, team_format, team_notes

    source = reader.team().source
    loaded = rules.of_folder(reader.store, source)
    stamps, broken_notes = folder.listing(source, "notes", with_stamps=False)
    if is_indexed := reader.exists and reader.has_team():
        broken_notes |= team_notes.problems(reader.view().db, source.top)
    titles = dict.fromkeys(stamps, "")
    for path in () if is_indexed else list(stamps)[:_NOTES_READ]:
        try:
            titles[path] = team_format.parse_note(path, folder.read(source, path)).title
        except Refusal as refusal:
            broken_notes[path] = refusal.cause
    own, broken_skills = skills.everything(source)
    problems = {**loaded.broken, **broken_notes, **broken_skills, **folder.strays(source.top)}
    titles = {path: title for path, title in titles.items() if path not in broken_notes}
    return Contents(loaded.rules, titles, {skill.name: skill.description for skill in own}, problems)


def awaits_a_yes(reader: Reader) -> bool:
    return reader.has_team_folder() and reader.team().source.exists and not reader.has_team()


def waiting_changes(reader: Reader) -> list[Change]:
    """What someone else has changed on this branch, and the person has not said yes to."""
    if not (reader.has_team_folder() and reader.team().waiting):
        return []
    from .branch_changes import Change

    return [Change(*fields) for fields in reader.team().waiting]


def describe(reader: Reader, changes: list[Change]) -> list[str]:
    """For the person to read before a yes: a line for each file, with the words that it would have."""
    source = folder.Source(reader.checkout().top, {change.path: change.new or change.old for change in changes})
    lines = []
    for change in changes:
        what = "Deletes" if not change.new else "Changes" if change.old else "Adds"
        try:
            words = text.run_in(text.readable(folder.read(source, change.path)).replace("---", ""), 600)
        except Refusal as refusal:
            words = refusal.cause
        lines.append(f"{what} {text.one_line(change.path.partition('/')[2] or change.path, 100)}: {words}")
    return lines


def say_yes(writer: Writer, top: str, change_keys: Sequence[str] = ()) -> None:
    """Say yes to the folder and to any changes, for every worktree. `top` is the one that the person was shown."""
    with writer.project() as project:
        names = ["yes", *(f"changes/{key}" for key in change_keys)]
        paths = [choices.path(project.open_project(), name) for name in names]
        if missing := [path for path in paths if not project.tx.tree.get(path)]:
            project.changes |= dict.fromkeys(missing, Blob.of(b"{}\n"))
            what = f"{text.count(len(change_keys), 'change')} of " if change_keys else ""
            project.commit("team", f"team({project.here.name}): yes to {what}{folder.NAME}")
    with writer.acting_as(writer.caller._replace(folder=top) if os.path.isdir(top) else writer.caller):
        follow(writer, quietly=True)


def propose_skills(writer: Writer, agreed: tuple[str, str] | None = None) -> tuple[dict[str, str], folder.Problems]:
    """Put each new content on the person's ladder. Returns the version of each skill, by its path.

    `agreed` is the name and version of one that the person has said yes to.
    """
    from ..skills import folders
    from . import skills

    found, problems = skills.everything(writer.team().source)
    versions = {skill.name: folders.version_of(skill.files) for skill in found}
    for skill in found:
        is_new = versions[skill.name] != skills.last_followed(writer.tree(), writer.checkout().projects, skill.name)
        if is_new and agreed in (None, (skill.name, versions[skill.name])):
            with writer.project() as project:
                project.open_project()
                skills.follow(project.tx, project.here.projects, skill, project.changes, has_a_yes=bool(agreed))
    return {f"{folder.NAME}/skills/{name}": version for name, version in versions.items()}, problems


def _news(before: dict[str, str], now: dict[str, str]) -> str:
    parts = {
        "new": sorted(now.keys() - before.keys()),
        "changed": sorted(path for path in now if before.get(path, now[path]) != now[path]),
        "gone": sorted(before.keys() - now.keys()),
    }
    names = {what: [path.partition("/")[2].removesuffix(".md") for path in paths] for what, paths in parts.items()}
    return "; ".join(f"{what}: {text.some(some, _MOST_NAMED, 40)}" for what, some in names.items() if some)


def _fingerprint(reader: Reader, top: str) -> str:
    """The rules' cache is written anew whenever one of their files changes."""
    from . import team_notes

    source = reader.team().source
    rules.of_folder(reader.store, source)
    skills = [] if os.path.islink(f"{top}/{folder.NAME}") else files.stamps(f"{top}/{folder.NAME}/skills")
    folders = [files.stamp(f"{top}/{folder.NAME}/{part}") for part in ("", "rules")]
    from_git = [source.replaced, reader.team().waiting]
    marks = [files.stamp(rules.cache_file(reader.store, top)), team_notes.revision(reader.view().db, top)]
    return f"{zlib.crc32(os.fsencode(repr([*folders, *marks, *sorted(skills), *from_git]))):x}"


def _tell_changes(
    reader: Reader, seen: Json, now: dict[str, str], problems: folder.Problems, judged: list[str]
) -> None:
    before = {**dict.fromkeys(seen["broken"], ""), **seen["files"]}
    if news := _news(before, {**dict.fromkeys(problems, ""), **now}):
        is_judged = any(before.get(path) != now[path] for path in judged)
        warning = " A model judges one of these rules, so each turn's diff is sent to it." if is_judged else ""
        reader.tell(f"In the team's folder, {news}.{warning}")


def follow(writer: Writer, quietly: bool = False) -> bool:
    """Take in what has changed in the folder, and name it in one line, with whatever cannot be read.

    Returns whether anything had changed.
    """
    if not writer.exists or writer.caller.dry_run:
        return False
    top = writer.checkout().top
    place = writer.store.local(f"teams/{zlib.crc32(os.fsencode(top))}")
    if not writer.has_team():
        if not writer.team().source.exists and (seen := files.load(f"{place}.json")) and seen["files"]:
            _tell_changes(writer, seen, {}, {}, [])
            writer.store.save_local(f"{place}.json", {"files": {}, "broken": {}})
            files.remove(f"{place}.stamp")
        return False
    from . import team_notes

    fingerprint = _fingerprint(writer, top)
    if files.load(f"{place}.stamp").get("fingerprint") == fingerprint or not team_notes.is_whole(writer.index(), top):
        return False
    seen, loaded = files.load(f"{place}.json"), rules.of_folder(writer.store, writer.team().source)
    now = {rule.path: text.digest(repr(rule)) for rule in loaded.rules} | team_notes.versions(writer.index(), top)
    problems = {**loaded.broken, **team_notes.problems(writer.index(), top), **folder.strays(top)}
    problems |= folder.listing(writer.team().source, "notes").problems
    versions, broken = propose_skills(writer) if any(folder.listing(writer.team().source, "skills")) else ({}, {})
    now, problems = now | versions, problems | broken
    if seen and not quietly:
        _tell_changes(writer, seen, now, problems, [rule.path for rule in loaded.rules if rule.judge])
    for cause in [cause for path, cause in problems.items() if seen.get("broken", {}).get(path) != cause][:_MOST_NAMED]:
        writer.tell(f"{cause} It does not count until it is mended.")
    if (waiting := writer.team().waiting) and waiting != seen.get("waiting"):
        names = text.some([path.partition("/")[2].removesuffix(".md") for path, *_ in waiting], _MOST_NAMED, 40)
        writer.tell(f"Someone else changed the team's folder on this branch ({names}). That waits for your review.")
    writer.store.save_local(f"{place}.json", {"files": now, "broken": problems, "waiting": waiting})
    writer.store.save_local(f"{place}.stamp", {"fingerprint": fingerprint})
    return True


def _paths_named(reader: Reader, typed: str) -> list[str]:
    """Where the folder would have a rule, a note or a skill of this name, or has a note with this id."""
    from ..core import kinds, layout
    from ..search import queries
    from . import team_format

    kind, _, rest = typed.partition(":")
    name = rest if rest and kind in ("rule", "note", "skill", *kinds.ALL) else typed
    if name.startswith(f"{folder.NAME}/"):
        return [] if layout.unsafe(name) else [name]
    view = reader.view()
    fields = [topic for _, topic in queries.topics(view) if topic["name"] == name]
    for own in (kinds.KINDS[kind] for kind in team_format.RECORD_KINDS if len(name) > 3):
        fields += [
            record.fields
            for record in (*queries.having(view, own, "id", name, True), *queries.select(view, own, title=name))
        ]
    by_name = [f"rules/{name}.md", f"notes/{name}.md", f"skills/{name}"] if name and not layout.unsafe(name) else []
    return [
        *(field["teamFile"] for field in fields if "teamFile" in field),
        *(f"{folder.NAME}/{path}" for path in by_name),
    ]


def history(reader: Reader, typed: str) -> list[Json]:
    """The project's own commits behind something of the team's, newest first, each with its author."""
    from ..core import clock
    from ..project.code_git import CodeGit

    top = reader.checkout().top
    if not (reader.has_team_folder() and reader.team().source.exists and (paths := _paths_named(reader, typed))):
        return []
    listing = ("log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%x01%at%x01%aN%x01%s%x01%b")
    try:
        git, wanted = CodeGit(top, False), [f":(literal){path}" for path in paths]
        printed = git.run(*listing, "--", *wanted) or git.run(*listing, "--branches", "--remotes", "--", *wanted)
    except Refusal:  # The project has no commit yet, or no git.
        printed = b""
    entries = []
    for commit, time, author, subject, body in (
        line.split("\x01", 4) for line in printed.decode(errors="replace").split("\0")[:-1]
    ):
        about = {"author": author, "subject": subject, "reason": body.strip(), "scope": "team"}
        entries.append({"commit": commit, "time": clock.iso(int(time)), **about})
    if not entries and (present := [path for path in paths if os.path.lexists(f"{top}/{path}")]):
        subject = f"{present[0]} is not committed yet"
        return [{"commit": "", "time": "", "author": None, "subject": subject, "reason": "", "scope": "team"}]
    return entries
