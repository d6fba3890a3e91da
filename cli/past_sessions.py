"""`search --sessions`, as people read it."""

from compounded.hooks import hosts
from compounded.store.core import text
from compounded.store.core.files import Json
from compounded.store.sessions import indexing, searching

from . import terminal
from .app import App

_SPEAKERS = {"person": "Person: ", "agent": "Agent: ", "command": "$ ", "changed": "Changed ", "read": "Read "}
_SHOWN_OF_A_TURN = 40


def _hit(row: Json, all_projects: bool) -> terminal.Lines:
    about = [
        terminal.when(row["time"]),
        hosts.get(row["host"]).title,
        row["branch"],
        row["folder"] if all_projects else "",
    ]
    speaker = "" if row["excerpt"].startswith("Changed ") else _SPEAKERS[row["from"]]
    scope = " --all-projects" if all_projects else ""
    ways = [f"compounded search --around {row['session']}:{row['turn']}{scope}", row["resume"]]
    return [
        terminal.heading("  ".join(filter(None, about))),
        f"  {speaker}{row['excerpt']}",
        terminal.Styled("  " + "  |  ".join(filter(None, ways)), "dim"),
    ]


def find(app: App, words: str, all_projects: bool, since: float, limit: int) -> None:
    with terminal.progress("Reading new sessions"):
        rows = app.read(searching.find, hosts.every(), words, all_projects, since, limit)
    nothing = "No past session matches." + ("" if all_projects else " --all-projects looks further.")
    app.show(rows, lambda: [line for row in rows for line in _hit(row, all_projects)] or [nothing])


def _turn(turn: Json) -> terminal.Lines:
    lines = [
        _SPEAKERS[line["from"]] + text.one_line(line["text"], 1500 if line["from"] in ("person", "agent") else 200)
        for line in turn["lines"]
        if line["from"] != "read"
    ]
    heading = terminal.heading(f"Turn {turn['turn']}  {terminal.when(turn['time'])}")
    return [heading, *(f"  {line}" for line in text.both_ends(lines, _SHOWN_OF_A_TURN).splitlines())]


def around(app: App, place: str, all_projects: bool) -> None:
    found = app.read(searching.around, hosts.every(), place, all_projects)
    resume = [f"To go on with it, in {found['folder']}: {found['resume']}"] if found["resume"] else []
    app.show(found, lambda: [*(line for turn in found["turns"] for line in _turn(turn)), *resume])


def delete(app: App) -> None:
    """The kept words of a session that has lost its transcript are the only copy, so those take a yes."""
    if only_kept := app.read(indexing.delete, hosts.every(), False):
        sessions = f"the kept words of {text.count(only_kept, 'session')} whose transcript is gone"
        if app.agrees(f"Also delete {sessions}? That cannot be undone."):
            app.read(indexing.delete, hosts.every(), True)
        else:
            app.tell(f"The index is deleted, but not {sessions}. The same command with --yes deletes those too.")
