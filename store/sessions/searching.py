"""Answers about past sessions, as the command line and the MCP server give them."""

import shlex
from collections.abc import Sequence

from ..agents.protocol import Agent
from ..core import text
from ..core.errors import Refusal
from ..core.files import Json
from ..project import locating
from ..workspace import Reader
from . import conversation, indexing, past_sessions
from .past_session import PERSONS, PastSession


def _about(session: PastSession, hosts: Sequence[Agent]) -> Json:
    """A session that has lost its transcript cannot be resumed."""
    log = next(host.log for host in hosts if host.name == session.host)
    resume = None if session.state == "only kept" else log.resume_command(shlex.quote(session.id))
    return {"session": session.id, "host": session.host, "folder": session.folder, "resume": resume}


def _speaker(kind: str) -> str:
    return "person" if kind in PERSONS else kind


def own_project(reader: Reader) -> str:
    """The project whose conversations the caller may read with no yes. An agent's is where its session began."""
    home, began = reader.checkout().home, conversation.state_of(reader).get("folder")
    if reader.caller.actor == "agent" and began and not past_sessions.is_part_of(home, locating.project_home(began)):
        raise _needs_a_yes("This folder")
    return home


def _needs_a_yes(what: str) -> Refusal:
    return Refusal(
        f"{what} belongs to another project, whose conversations need the person's yes.",
        "in the shell, add --all-projects, which asks them.",
    )


def find(
    reader: Reader, hosts: Sequence[Agent], words: str, all_projects: bool = False, since: float = 0, limit: int = 10
) -> list[Json]:
    """The sessions that fit some words, best first."""
    reader.prepare()
    project = "" if all_projects else own_project(reader)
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


def around(reader: Reader, hosts: Sequence[Agent], place: str, all_projects: bool = False) -> Json:
    """The turns near SESSION:TURN."""
    with past_sessions.opened(reader) as index:
        indexing.catch_up(reader, index, hosts, reader.checkout().home)
        session, turns = past_sessions.around(index, place)
    is_limited = reader.caller.actor == "agent" and not all_projects
    if is_limited and not past_sessions.is_among(session.home, past_sessions.folders_of(reader, own_project(reader))):
        raise _needs_a_yes("That session")
    shown = [
        {
            "turn": number,
            "time": lines[0].time,
            "lines": [{"from": _speaker(line.kind), "text": line.text} for line in lines],
        }
        for number, lines in turns.items()
    ]
    return {**_about(session, hosts), "turns": shown}
