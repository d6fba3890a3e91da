"""With `sessions.keep`, the words of past sessions outlive their transcripts. They stay on this machine."""

import json
from collections.abc import Iterator
from contextlib import suppress

from ..core import files, text
from ..workspace import Reader
from .past_session import Line, PastSession

FOLDER = "kept-sessions"


def _name(transcript: str) -> str:
    return f"{text.digest(transcript, size=20)}.jsonl"


def _file(reader: Reader, transcript: str) -> str:
    return reader.store.local(f"{FOLDER}/{_name(transcript)}")


def save(reader: Reader, session: PastSession, lines: list[Line]) -> None:
    rows = [json.dumps(session[:5]), *(json.dumps(line, ensure_ascii=False) for line in lines)]
    files.write(_file(reader, session.path), "\n".join([*rows, ""]).encode(), 0o600, durable=True)


def has(reader: Reader, transcript: str) -> bool:
    return bool(files.modified(_file(reader, transcript)))


def remove(reader: Reader, transcript: str) -> None:
    files.remove(_file(reader, transcript))


def lines_of(reader: Reader, transcript: str) -> list[Line]:
    """A damaged line costs only itself."""
    found = []
    for row in (files.read(_file(reader, transcript)) or b"").splitlines()[1:]:
        with suppress(ValueError, TypeError):
            found.append(Line(*json.loads(row)))
    return found


def home_of(reader: Reader, transcript: str) -> str:
    """The project under which a session's words were kept, or "" if they were not."""
    session = _session_in(_file(reader, transcript))
    return session.home if session else ""


def _session_in(path: str) -> PastSession | None:
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        return PastSession(*json.loads(file.readline()))._replace(state="only kept")
    return None


def sessions(reader: Reader, but: frozenset[str] = frozenset()) -> Iterator[PastSession]:
    """Those whose words are kept, apart from the ones with these transcripts."""
    folder = reader.store.local(FOLDER)
    if names := set(files.names(folder)):
        names -= set(map(_name, but))
    return filter(None, (_session_in(f"{folder}/{name}") for name in sorted(names)))
