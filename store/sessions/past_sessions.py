"""The index of past sessions: what may go into it, and what can be asked of it. `hooks.past_sessions` fills it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..core import clock, files, local_state, secrets, text
from ..core.errors import Busy, Refusal
from ..project import locating, places
from ..search import ordinary_prompts
from ..workspace import Reader
from . import session_index, session_search
from .past_session import Line, PastSession
from .session_index import SessionIndex
from .session_search import SessionHit

Cleaner = Callable[[str, int], str]
LOCK = "past-sessions"
_AROUND = 2


@contextmanager
def opened(reader: Reader) -> Iterator[SessionIndex]:
    if not reader.settings.sessions_index:
        raise Refusal("Past sessions are not indexed.", "run `compounded config set sessions.index true`.")
    with session_index.opened(reader.store) as index:
        yield index


@contextmanager
def writing(reader: Reader, wait: float) -> Iterator[None]:
    """One process at a time changes the index and the kept words. An index in memory needs no lock."""
    if not session_index.is_on_disk(reader.store):
        yield
        return
    with local_state.lock(reader, LOCK, wait) as is_ours:
        if not is_ours:
            raise Busy("Another process is indexing past sessions.", "try again when it has finished.")
        yield


def delete(reader: Reader) -> None:
    """The index, and all that was derived from it."""
    with writing(reader, 600):
        import shutil

        shutil.rmtree(reader.store.cache(session_index.FOLDER), ignore_errors=True)


def delete_unasked_words(reader: Reader) -> None:
    """Delete the words of conversations that were put by with no yes, since nothing will run to let them expire."""
    import shutil

    if not reader.settings.sessions_keep:
        delete(reader)
    for folder in ("left-off", "unripe", "sessions", "unread", "notices"):
        shutil.rmtree(reader.store.local(folder), ignore_errors=True)
    local_state.LAST_CAUGHT.remove(reader)
    for name in files.names(dismissed := reader.store.local("dismissed")):
        if (dismissal := files.load(f"{dismissed}/{name}")).pop("suggestion", None):
            files.save(f"{dismissed}/{name}", dismissal)


def cleaner(reader: Reader) -> Cleaner:
    """A function that blanks secrets and purged texts, and only then cuts to a length, so that no half of one stays."""
    purges = []
    if reader.names_in("purged"):
        from ..sync import markers

        purges = [marker for marker in markers.of(reader.tree()).values() if marker["texts"]]

    def clean(words: str, most: int) -> str:
        data = secrets.redact(words[: most + 25_000]).encode(errors="replace")
        for marker in purges:
            data = markers.scrub(marker, data)
        return data.decode(errors="replace")[:most]

    return clean


def is_part_of(home: str, project: str) -> bool:
    """Whether sessions filed under `home` are a project's. Without git, a subfolder is filed by itself."""
    return home == project or (home.startswith(f"{project}/") and locating.is_in_project(home, project))


def folders_of(reader: Reader, project: str) -> list[str]:
    """A project's folder and, if it is the caller's, its other clones and earlier folders."""
    here = reader.checkout()
    return [project, *(places.others(reader.store, here) if project == here.home else ())]


def is_among(home: str, folders: Sequence[str]) -> bool:
    return any(is_part_of(home, folder) for folder in folders)


def homes_of(reader: Reader, index: SessionIndex, project: str) -> list[str]:
    """Without a project, all."""
    folders = folders_of(reader, project) if project else []
    return [home for home in index.homes() if not project or is_among(home, folders)]


def note_prompts(reader: Reader, index: SessionIndex, project: str) -> None:
    """Tell recall what an ordinary prompt in this project looks like now."""
    ordinary_prompts.save(reader.store, project, index.prompts(homes_of(reader, index, project), ordinary_prompts.MOST))


def search(reader: Reader, index: SessionIndex, words: str, project: str, since: float, limit: int) -> list[SessionHit]:
    here, words = reader.checkout(), text.encode(words).decode()
    typed = os.path.join(reader.caller.folder, os.path.expanduser(words.replace("\0", "")))
    if words.startswith(("/", "./", "../", "~")):
        words = os.path.relpath(os.path.realpath(typed), here.top).rpartition("../")[2]
    scope = session_search.Scope(
        homes_of(reader, index, project), clock.iso(since) if since else "", reader.caller.session
    )
    return session_search.search(index, words, scope, limit)


def mention(reader: Reader, words: str) -> bool:
    """Whether the index, as it stands, has a turn in this project with every one of the words."""
    if not (session_index.exists(reader.store) and reader.settings.sessions_index):
        return False
    with opened(reader) as index:
        scope = session_search.Scope(homes_of(reader, index, reader.checkout().home), "", reader.caller.session)
        return session_search.is_mentioned(index, words, scope)


def around(index: SessionIndex, place: str) -> tuple[PastSession, dict[int, list[Line]]]:
    """The turns near SESSION:TURN, by their numbers. The start of a session's id is enough."""
    name, _, number = text.encode(place).decode().partition(":")
    found = index.with_id_starting(name) if name else []
    if len({session.id for session in found}) != 1 or not (number or "1").isdecimal():
        cause = "names several sessions" if len(found) > 1 else "names no turn of a past session"
        raise Refusal(f"{text.one_line(place, 80)} {cause}.", "give SESSION:TURN, as `search --sessions` shows it.")
    wanted = int(number[:9] or 1)
    first = max(wanted - _AROUND, 1)
    turns = dict(enumerate(index.turns(found[0].path, first, wanted + _AROUND), first))
    if wanted not in turns:
        raise Refusal(f"That session has no turn {wanted}.", "give a lower number.")
    return found[0], turns
