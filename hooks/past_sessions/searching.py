"""Answers about past sessions, as the command line and the MCP server give them."""

import shlex
from collections.abc import Sequence

from compounded.hooks.past_sessions import indexing
from compounded.hooks.protocol.host import Host
from compounded.store.base import text
from compounded.store.base.files import Json
from compounded.store.model.past_session import PERSONS, PastSession
from compounded.store.service import past_sessions
from compounded.store.service.workspace import Reader


def _about(session: PastSession, hosts: Sequence[Host]) -> Json:
    """A session that has lost its transcript cannot be resumed."""
    log = next(host.log for host in hosts if host.name == session.host)
    resume = None if session.state == "only kept" else log.resume_command(shlex.quote(session.id))
    return {"session": session.id, "host": session.host, "folder": session.folder, "resume": resume}


def _speaker(kind: str) -> str:
    return "person" if kind in PERSONS else kind


def find(
    reader: Reader, hosts: Sequence[Host], words: str, all_projects: bool = False, since: float = 0, limit: int = 10
) -> list[Json]:
    """The sessions that fit some words, best first."""
    reader.prepare()
    project = "" if all_projects else reader.checkout().home
    with past_sessions.opened(reader) as index:
        if unknown := indexing.catch_up(reader, index, hosts, project):
            reader.tell(
                f"Not searched, since this release does not know their format: {text.some(unknown, 3, 300)}. "
                "Upgrade compounded."
            )
        return [
            {
                **_about(hit.session, hosts),
                "time": hit.line.time,
                "branch": hit.line.branch or None,
                "turn": hit.turn,
                "from": _speaker(hit.line.kind),
                "excerpt": hit.excerpt,
                "score": round(hit.score, 4),
            }
            for hit in past_sessions.search(reader, index, words, project, since, limit)
        ]


def around(reader: Reader, hosts: Sequence[Host], place: str) -> Json:
    """The turns near SESSION:TURN."""
    with past_sessions.opened(reader) as index:
        indexing.catch_up(reader, index, hosts, reader.checkout().home)
        session, turns = past_sessions.around(index, place)
    shown = [
        {
            "turn": number,
            "time": lines[0].time,
            "lines": [{"from": _speaker(one.kind), "text": one.text} for one in lines],
        }
        for number, lines in turns.items()
    ]
    return {**_about(session, hosts), "turns": shown}
