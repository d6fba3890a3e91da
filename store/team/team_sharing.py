"""Moving things from the private store into the team's folder, and taking that back.

The files are written before the commit that takes the private ones out, so a kill between the two loses nothing.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..core import files, kinds, layout, limits, text
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..git.trees import PROGRAM, Blob, Tree
from ..history import log
from ..notes import note_format, plain_notes, record_format
from ..notes.writer import RecordWriter
from ..project.code_git import CodeGit
from ..rules import enforcing, firings, rule_format
from ..search import queries
from ..skills import ledger
from ..workspace import Reader, Writer
from . import choices, folder, team, team_format
from . import skills as team_skills
from .team_format import FOLDER, Note

_BEGUN = "sharing.json"  # In this machine's state: by worktree, the files of a share that has no commit yet.
_LEARNED = "It was learned from what a person said to their agent, or wrote for it."
_QUOTED_IN_A_SKILL = b"## Corrections from the person"


class _Thing(NamedTuple):
    source: str  # Its path in the store. Of a skill, that of its live version.
    reason: str = ""

    @property
    def is_skill(self) -> bool:
        return self.source.startswith("versions/")

    @property
    def name(self) -> str:
        return self.source.split("/")[1] if self.is_skill else os.path.basename(self.source).removesuffix(".md")


def _file_name(note: Note, stem: str) -> str:
    """A record's name holds its id, so that two branches never make the same file."""
    if note.kind == "topic":
        return f"{stem}.md"
    words = "-".join(note_format.slug(note.title).replace(".", "").split("-")[:6])[:50].strip("-")
    return f"{words or note.kind}-{stem[:6]}.md"


def _files_for(tree: Tree, thing: _Thing) -> dict[str, Blob]:
    """What a thing is in the team's folder, by paths from the root of the worktree."""
    if thing.is_skill:
        stored = ledger.content(tree, *thing.source.split("/")[1:])
        contents = tree.objects.contents(stored)
        return {f"{FOLDER}/skills/{thing.name}/{path}": Blob.of(data, stored[path].mode) for path, data in contents}
    data, area = tree.read(thing.source), layout.area(thing.source)
    if data is None:
        raise Refusal(f"{thing.source} was never committed.", "`compounded doctor` says why.")
    if area == "rule":
        rendered = team_format.render_rule(rule_format.parse(thing.source, data), thing.reason)
        return {f"{FOLDER}/rules/{thing.name}.md": Blob.of(rendered)}
    if area == "topic":
        fields, body = note_format.parse(thing.source, data)
        note = Note("topic", {**fields, "body": body})
    else:
        note = Note(kinds.of_path(thing.source).name, record_format.parse(thing.source, data))
    return {f"{FOLDER}/notes/{_file_name(note, thing.name)}": Blob.of(team_format.render_note(note))}


def _candidates(writer: Writer, project: RecordWriter, name: str) -> list[tuple[str, str]]:
    """The kind and the source of each of the person's own things that has this name, or an id that starts so."""
    found = [("rule", rule.path) for rule in enforcing.private(writer).rules if rule.name == name][:1]
    with suppress(Refusal):
        found.append(("topic", plain_notes.find(project.view, name)["path"]))
    if (skill := ledger.load(project.tx.tree, name)).live:
        found.append(("skill", f"versions/{name}/{skill.live}"))
    for kind in kinds.KINDS.values():
        with suppress(NotFound):
            record = queries.one(project.view, kind, name)
            if len(name) > 3 or record.title == name:
                found.append((kind.name, record.path))
    return found


def _source_of(writer: Writer, project: RecordWriter, typed: str) -> str:
    kind, _, rest = typed.partition(":")
    kind = {"note": "topic", "learned": "skill"}.get(kind, kind)
    only, name = (kind, rest) if rest and kind in ("rule", "topic", "skill", *kinds.KINDS) else ("", typed)
    found = [candidate for candidate in _candidates(writer, project, name) if only in ("", candidate[0])]
    if not found:
        hint = "name a rule, a note or a skill, or give a decision's id. What the team has already is in .compounded."
        raise NotFound(f"You have nothing called {text.one_line(typed, 80)!r} here.", hint)
    if len(found) > 1:
        spellings = " or ".join(f"{kinds.word_for(kind)}:{name}" for kind, _ in found)
        raise Refusal(f"{name!r} names {len(found)} things.", f"write {spellings}.")
    if found[0][0] not in ("rule", "topic", "skill", *team_format.RECORD_KINDS):
        raise Refusal(f"A {found[0][0]} is not for the team's folder.", "share rules, notes, decisions and skills.")
    return found[0][1]


def _reason_for(writer: Writer, source: str) -> str:
    """The commit that made a rule quotes the person, so only the fact that it was learned goes along."""
    entries = log.entries(writer.store, log.Filter((source,))) if layout.area(source) == "rule" else []
    return _LEARNED if any("“" in entry["reason"] and entry["review"] for entry in entries) else ""


def _check(top: str, thing: _Thing, made: dict[str, Blob], force: bool) -> None:
    for path, blob in made.items():
        team_format.check_text(path, blob.data or b"")
        if not thing.is_skill:
            limits.check_size(path, len(blob.data or b""), limits.DOCUMENT)
        if os.path.isdir(f"{top}/{path}"):
            raise Refusal(f"{path} is a folder.", "move it away.")
        if thing.is_skill and _QUOTED_IN_A_SKILL in (blob.data or b""):
            cause = f"The skill {thing.name} quotes you, under “Corrections from the person”."
            raise Refusal(cause, f"work those words into its steps. `skill show {thing.name}` names the folder.")
        if any(os.path.islink(f"{top}/{part}") for part in files.ancestors(path)[:-1]):
            raise Refusal(f"{path} lies behind a link.", "put a plain folder in its place.")
        if files.read(f"{top}/{path}") not in (None, blob.data) and not force:
            raise Refusal(f"The team has another {path}.", "edit that file, or pass --force to replace it.")


def _write(top: str, made: dict[str, Blob]) -> None:
    for path, blob in made.items():
        files.write(f"{top}/{path}", blob.data or b"", 0o755 if blob.mode == PROGRAM else 0o644, durable=True)


def _set_aside(writer: Writer, top: str, paths: list[str]) -> dict[str, str]:
    """Keep a copy of each file that is about to be replaced. Returns its name in this machine's state, by its path."""
    copies = {}
    for path in () if writer.caller.dry_run else paths:
        if (old := files.read(f"{top}/{path}")) is not None:
            copies[path] = f"set-aside/{files.random_id()}/{os.path.basename(path)}"
            files.write(writer.store.local(copies[path]), old, durable=True)
    return copies


def _what_is_left_to_do(writer: Writer, written: list[str]) -> None:
    top = writer.checkout().top
    if CodeGit(top, False).ask("check-ignore", "--", written[0]):
        writer.tell(f"git ignores {written[0]}, so it cannot be committed until you change .gitignore.")
    if b"BEGIN COMPOUNDED" in (files.read(f"{top}/AGENTS.md") or files.read(f"{top}/CLAUDE.md") or b""):
        writer.tell("Run `compounded render` too, for those who have not installed it.")


def _unfinished(reader: Reader, top: str) -> dict[str, str]:
    """The files that a share wrote before it was cut short, and that are still as it wrote them."""
    begun = files.load(reader.store.local(_BEGUN)).get(top, {})
    return {path: oid for path, oid in begun.items() if Blob.of(files.read(f"{top}/{path}") or b"").oid == oid}


def _holds_anothers_files(reader: Reader) -> bool:
    source = reader.team().source
    ours = {"/".join(path.split("/")[:3]) for path in _unfinished(reader, source.top)}
    return any(folder.listing(source, part).stamps.keys() - ours for part in folder.PARTS)


def _check_limits(top: str, paths: list[str]) -> None:
    """Past its limit, a whole part of the folder would stop holding."""
    for part, most in limits.TEAM_FILES.items():
        added = {path.split("/")[2] for path in paths if path.split("/")[1] == part}
        if added and len(added | {*files.names(f"{top}/{FOLDER}/{part}")}) > most:
            raise Refusal(f"That would take {FOLDER}/{part} past its limit of {most:,} files.", "merge or delete some.")


def _check_checked_out(reader: Reader, paths: list[str]) -> None:
    if hidden := [path for path in paths if path in reader.team().checked_out.replaced]:
        raise Refusal(
            f"The team has a {hidden[0]} that is not checked out.", f"run `git sparse-checkout add {FOLDER}`."
        )


def check_ready(reader: Reader) -> None:
    """Sharing is a yes to the folder, so it must not hold anything that the person has not seen."""
    if not os.path.exists(f"{reader.checkout().top}/.git"):
        raise Refusal("This folder is not in a git repository.", "run it in the project that your team shares.")
    if team.awaits_a_yes(reader) and _holds_anothers_files(reader):
        hint = "`compounded review` shows what it holds, and `compounded review accept --kind team` says yes."
        raise Refusal("You have not said yes to this repository's team folder.", hint)


def _with_superseded(project: RecordWriter, source: str) -> list[str]:
    """A decision takes along those that it replaced, which would otherwise be current again."""
    found, decision = [source], kinds.KINDS["decision"]
    for path in found:  # The list grows.
        fields = record_format.parse(path, project.tx.tree.read(path) or b"") if "/decision/" in path else {}
        older = (
            record
            for key in record_format.superseded(fields)
            for record in queries.having(project.view, decision, "id", key)
        )
        found += [record.path for record in older if record.path not in found]
    return found


def _stage_move(writer: Writer, project: RecordWriter, thing: _Thing) -> None:
    """Take a note of this project's out of the store.

    What is for all projects stays, since the others still need it. So does a skill, with the trust that it has, and a
    rule, which goes on holding wherever the team's folder lacks it.
    """
    key = project.open_project()
    if thing.is_skill:
        project.changes |= team_skills.mark(key, thing.name, os.path.basename(thing.source))
        return
    if not thing.source.startswith("projects/"):
        writer.tell(f"{thing.name} is for all your projects, so you keep your own copy too.")
        return
    if layout.area(thing.source) != "rule":
        project.changes |= dict.fromkeys(_with_superseded(project, thing.source))
        return
    rule, mark = (
        rule_format.parse(thing.source, project.tx.tree.read(thing.source) or b""),
        f"shared-rules/{thing.name}",
    )
    if project.tx.tree.json(choices.path(key, mark)) == (shared := {"path": rule.path, "text": rule.text}):
        return
    project.changes[choices.path(key, mark)] = Blob.of(files.pretty(shared))
    if counts := firings.committed(writer.store).get(thing.source):
        record = {f"{key}:{FOLDER}/rules/{thing.name}.md": {"fired": 0, "overridden": 0, **counts}}
        project.changes |= firings.file_for(record, "", text.digest(thing.source, size=16))


def share(writer: Writer, names: Sequence[str], force: bool = False, sources: Sequence[str] = ()) -> list[str]:
    """Returns the files that it wrote. `sources` are paths in the store, for a caller that knows them."""
    check_ready(writer)
    with writer.project() as project:
        top, tree = project.here.top, project.tx.tree
        found = dict.fromkeys([*sources, *(_source_of(writer, project, name) for name in names)])
        made = {
            thing: _files_for(tree, thing)
            for thing in (_Thing(source, _reason_for(writer, source)) for source in found)
        }
        oids = {path: blob.oid for own in made.values() for path, blob in own.items()}
        _check_limits(top, list(oids))
        _check_checked_out(writer, list(oids))
        for thing, own in made.items():
            _check(top, thing, own, force)
            _stage_move(writer, project, thing)
        key, shared, unfinished = project.open_project(), [], _unfinished(writer, top)
        for thing, own in made.items():
            new = {path: blob.oid for path, blob in own.items() if files.read(f"{top}/{path}") != blob.data}
            written_before = {path: oid for path, oid in unfinished.items() if path in own}
            replaced = _set_aside(writer, top, list(new))
            shared.append({**thing._asdict(), "files": written_before | new, "replaced": replaced})
            unfinished |= new
        project.changes[choices.path(key, "yes")] = Blob.of(b"{}\n")
        project.changes[choices.path(key, f"shares/{files.random_id()}")] = Blob.of(
            files.pretty({"top": top, "shared": shared})
        )
        writer.store.save_local(writer.store.local(_BEGUN), {top: unfinished}, durable=True)
        for own in () if writer.caller.dry_run else made.values():
            _write(top, own)
        listed = text.some(
            [os.path.basename(next(iter(own))) if not thing.is_skill else thing.name for thing, own in made.items()], 3
        )
        project.commit("team-share", f"team({project.here.name}): share {listed}")
        if not writer.caller.dry_run:
            files.remove(writer.store.local(_BEGUN))
    team.follow(writer, quietly=True)
    written = list(oids)
    _what_is_left_to_do(writer, written)
    return written


def _take_back(writer: Writer, top: str, written: dict[str, str], replaced: dict[str, str]) -> None:
    for path, oid in written.items():
        data = files.read(f"{top}/{path}")
        if data is not None and Blob.of(data).oid != oid:
            writer.tell(f"{path} stays, since it has been changed.")
        elif data is not None and path in replaced:
            if (
                not layout.unsafe(replaced[path])
                and (old := files.read(writer.store.local(replaced[path]))) is not None
            ):
                files.rewrite(f"{top}/{path}", old)
        elif data is not None:
            files.remove(f"{top}/{path}")
            for empty in files.ancestors(path)[1:-1]:
                with suppress(OSError):
                    os.rmdir(f"{top}/{empty}")


def follow_undo(writer: Writer, before: str) -> None:
    """Make the team's folder follow an undo of a share, or an undo of that undo."""
    if writer.caller.dry_run or not before:
        return
    old, new = writer.tree(before), writer.tree()
    for path in (path for path in new.changes_from(old) if "/team/shares/" in path):
        record: Json = new.json(path) or old.json(path)
        if not os.path.exists(f"{record['top']}/.git"):
            writer.tell(f"The team's files in {record['top']} are not on this machine, and stay as they are.")
            continue
        for shared in record["shared"]:
            written = {
                name: oid
                for name, oid in shared["files"].items()
                if name.startswith(f"{folder.NAME}/") and not layout.unsafe(name)
            }
            if not new.get(path):
                _take_back(writer, record["top"], written, shared.get("replaced", {}))
            elif old.get(shared["source"]) or shared["source"].startswith("versions/"):
                made = _files_for(old, _Thing(shared["source"], shared["reason"]))
                _write(
                    record["top"],
                    {
                        name: made[name]
                        for name in written
                        if name in made and not os.path.lexists(f"{record['top']}/{name}")
                    },
                )
