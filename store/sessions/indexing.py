"""Bringing the index of past sessions up to date. Only what is new in a transcript is read."""

import os
import zlib
from collections.abc import Sequence
from functools import cache, cached_property

from ..agents.protocol import Agent
from ..core import files
from ..project import locating, places
from ..workspace import Reader
from . import kept_sessions, past_sessions
from .past_session import Line, PastSession
from .session_index import SessionIndex

_WAIT = 120


_OPENING = " opening"  # Among a session's positions: the checksum of how its transcript begins.


def _opening(path: str) -> int:
    if not os.path.isfile(path):
        return 0
    with open(path, "rb") as file:
        return zlib.crc32(file.readline(4096))


class _Indexer:
    """One pass over the sessions of a project, or without one over all."""

    def __init__(self, reader: Reader, index: SessionIndex, project: str) -> None:
        self.reader, self.index, self.project = reader, index, project
        self.keeps = reader.settings.sessions_keep and not reader.caller.dry_run and os.access(reader.root, os.W_OK)
        self.folders = past_sessions.folders_of(reader, project) if project else [""]
        self.home_of = cache(locating.project_home)
        self.changed_homes: set[str] = set()
        self.unknown: list[str] = []  # Transcripts whose format we do not know.
        self.known: set[str] = set()
        self.homeless = index.paths_in([""])

    @cached_property
    def clean(self) -> past_sessions.Cleaner:
        return past_sessions.cleaner(self.reader)

    def work_for(self, host: Agent) -> dict[str, str]:
        """The new stamp of each transcript that needs reading, or "" for one that is gone."""
        states = self.index.states(host.name)
        listed = {path: stamp for folder in self.folders for path, stamp in host.log.listing(folder).items()}
        if self.keeps:  # So that each is looked at again when the setting is switched on.
            listed = {path: f"{stamp} kept" for path, stamp in listed.items()}
        self.known |= states.keys()
        self.unknown += [path for path in listed if states.get(path) == (listed[path], "unknown format")]
        work = {path: stamp for path, stamp in listed.items() if states.get(path, ("", ""))[0] != stamp}
        waiting = {path for path in listed if states.get(path) == (listed[path], "listed")}
        missing = [path for path in states.keys() - listed.keys() if states[path][1] != "only kept"]
        if waiting or missing:
            own = self.index.paths_in([*past_sessions.homes_of(self.reader, self.index, self.project), ""])
            work |= {path: listed[path] for path in waiting & own}
            work |= {path: "" for path in missing if path in own and not host.log.changed(path)}
        for path in self.homeless.intersection(listed):  # Its project may be this one, known only by a hash.
            if self.project and host.log.origin(path, self.project).folder:
                work[path] = listed[path]
        return work

    def _first_look(self, host: Agent, path: str) -> PastSession:
        origin = host.log.origin(path, self.project)
        home = self.home_of(origin.folder) if os.path.isabs(origin.folder) and "\0" not in origin.folder else ""
        if not os.path.isdir(origin.folder.replace("\0", "")):  # A worktree that is gone no longer tells its project.
            home = kept_sessions.home_of(self.reader, path) or home
        session = PastSession(path, host.name, origin.session, origin.folder, home)
        return session._replace(state="skipped") if origin.is_subagents else session

    def _lines(self, host: Agent, session: PastSession, positions: dict[str, int]) -> tuple[list[Line], int]:
        """All of a session's lines, and the first turn that has changed. Kept words outlast a new file."""
        from . import lines

        name, opening = os.path.basename(session.path), _opening(session.path)
        if positions.get(name, 0) > host.log.size(session.path) or positions.get(_OPENING, opening) != opening:
            positions.clear()  # The transcript was written anew.
        turns = self.index.turns(session.path) if positions else []
        known = [line for turn in turns for line in turn]
        if not positions:
            known = kept_sessions.lines_of(self.reader, session.path)
            known = known or [line for turn in self.index.turns(session.path) if self.keeps for line in turn]
        entries, top = host.log.new_entries(session.path, positions), locating.project_top(session.folder or "/")
        found = [*known, *lines.new_lines(entries, known, session.folder, top, self.clean)]
        positions[_OPENING] = opening
        return found, max(len(turns), 1)

    def read(self, host: Agent, path: str, stamp: str) -> None:
        session, positions = self.index.by_path(path) or (None, dict[str, int]())
        if not (session and session.home):
            session = self._first_look(host, path)
        session = session._replace(stamp=stamp)
        is_others = self.project and not past_sessions.is_among(session.home, self.folders)
        if session.state == "skipped" or (is_others and session.home):
            self.index.save(session if session.state == "skipped" else session._replace(state="listed"), positions)
        elif not (positions or host.log.is_readable(path)):
            self.unknown.append(path)
            self.index.save(session._replace(state="unknown format"), {})
        else:
            found, first = self._lines(host, session, positions)
            if self.keeps and found:
                kept_sessions.save(self.reader, session, found)
            self.index.save(session._replace(state="read"), positions, found, first)
            self.changed_homes.add(session.home)

    def _has_moved(self, session: PastSession) -> bool:
        """Whether another transcript of the session holds all of its kept words."""
        kept = {line.key for line in kept_sessions.lines_of(self.reader, session.path)}
        copies = [other for other in self.index.with_id_starting(session.id) if other.id == session.id]
        return any(
            kept <= {line.key for turn in self.index.turns(copy.path) for line in turn}
            for copy in copies
            if copy.path != session.path
        )

    def forget(self, paths: list[str]) -> None:
        """An entry goes when its transcript does, unless its words are kept and the transcript did not just move."""
        gone = []
        for session, _ in filter(None, map(self.index.by_path, paths)):
            is_unkept = self.keeps and not kept_sessions.has(self.reader, session.path)  # Indexed before the setting.
            if is_unkept and (words := [line for turn in self.index.turns(session.path) for line in turn]):
                kept_sessions.save(self.reader, session, words)
            if kept_sessions.has(self.reader, session.path) and not self._has_moved(session):
                self.index.save(session._replace(state="only kept", stamp=""), {})
            else:
                kept_sessions.remove(self.reader, session.path)
                gone.append(session.path)
                self.changed_homes.add(session.home)
        if gone:
            self.index.remove(gone)

    def restore(self, hosts: Sequence[Agent]) -> None:
        """Read the kept words that the index lacks, as after the cache was deleted."""
        by_name = {host.name: host for host in hosts}
        for session in kept_sessions.sessions(self.reader, frozenset(self.known)):
            if session.host not in by_name or self.index.by_path(session.path):
                continue
            has_transcript = by_name[session.host].log.changed(session.path)
            state = session._replace(state="read") if has_transcript else session
            self.index.save(state, {}, kept_sessions.lines_of(self.reader, session.path))
            self.changed_homes.add(session.home)


def catch_up(reader: Reader, index: SessionIndex, hosts: Sequence[Agent], project: str) -> list[str]:
    """Index a project's sessions, or without one all. Returns the transcripts whose format we do not know."""
    unknown = _read_what_is_new(_Indexer(reader, index, project), hosts)
    for folder, until, name in places.given_up(reader.store):
        index.rehome(folder, until, name)
    return unknown


def _read_what_is_new(indexer: _Indexer, hosts: Sequence[Agent]) -> list[str]:
    reader, index, project = indexer.reader, indexer.index, indexer.project
    work = [(host, indexer.work_for(host)) for host in hosts]
    if not (any(paths for _, paths in work) or any(kept_sessions.sessions(reader, frozenset(indexer.known)))):
        return indexer.unknown
    with past_sessions.writing(reader, _WAIT):
        for host, paths in work:
            for path, stamp in paths.items():
                try:
                    if stamp:
                        indexer.read(host, path, stamp)
                except OSError as error:
                    if files.modified(path):
                        reader.tell(f"{path} was not indexed: {error.strerror}.")
            indexer.forget([path for path, stamp in paths.items() if not stamp])
        indexer.restore(hosts)
        for home in filter(None, {project} if project and indexer.changed_homes else indexer.changed_homes):
            past_sessions.note_prompts(reader, index, home)
    return indexer.unknown


def update(reader: Reader, hosts: Sequence[Agent]) -> None:
    """Catch up with the caller's project, if past sessions are indexed at all."""
    if reader.exists and reader.settings.sessions_index:
        with past_sessions.opened(reader) as index:
            catch_up(reader, index, hosts, reader.checkout().home)


def in_background(reader: Reader, hosts: Sequence[Agent]) -> None:
    """Other projects matter too: their words are to be kept, or their transcripts may be gone."""
    os.nice(10)
    if not reader.settings.sessions_index:
        past_sessions.delete(reader)
        return
    with past_sessions.opened(reader) as index:
        catch_up(reader, index, hosts, reader.checkout().home)
        if reader.settings.sessions_keep:
            catch_up(reader, index, hosts, "")
            return
        indexer = _Indexer(reader, index, "")
        gone = [path for host in hosts for path, stamp in indexer.work_for(host).items() if not stamp]
        with past_sessions.writing(reader, _WAIT):
            indexer.forget(gone)
            for home in filter(None, indexer.changed_homes):
                past_sessions.note_prompts(reader, index, home)


def delete(reader: Reader, hosts: Sequence[Agent], only_copies_too: bool) -> int:
    """Delete the index and the kept words. Returns for how many sessions those stay, as their only copy."""
    past_sessions.delete(reader)
    logs, left = {host.name: host.log for host in hosts}, 0
    for session in kept_sessions.sessions(reader):
        if only_copies_too or (session.host in logs and logs[session.host].changed(session.path)):
            kept_sessions.remove(reader, session.path)
        else:
            left += 1
    return left
