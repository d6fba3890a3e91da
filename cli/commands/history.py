"""Reading history."""

from contextlib import suppress

import click

from compounded.store.core import clock
from compounded.store.core.errors import NotFound
from compounded.store.core.files import Json
from compounded.store.core.kinds import KINDS
from compounded.store.history import history, log
from compounded.store.notes import record_format

from .. import kit, terminal
from ..app import App


def _details(entry: Json) -> terminal.Lines:
    keys = ("time", "author", "actor", "machine", "session", "branch", "reason")
    facts = [f"{key}: {entry[key]}" for key in keys if entry.get(key)]
    where = " (in the project's history)" if entry.get("scope") == "team" and entry["commit"] else ""
    return [
        terminal.Styled(f"{entry['commit'][:10]} {entry['subject']}{where}".strip(), "bold"),
        *(f"  {fact}" for fact in facts),
    ]


@kit.command("log")
@click.argument("target", required=False, shell_complete=kit.completing("skill"))
@click.option("--action", default="", help="Such as promote, use, hand-edit or task-add.")
@click.option("--actor", default="", help="user, agent, hook or verifier, or the author person or upkeep.")
@click.option("--session", default="", metavar="ID")
@click.option("--since", "--from", default="", metavar="WHEN")
@click.option("--until", "--to", default="", metavar="WHEN")
@click.option("-n", "--limit", type=click.IntRange(1))
def show_log(
    app: App,
    target: str | None,
    action: str,
    actor: str,
    session: str,
    since: str,
    until: str,
    limit: int | None,
) -> None:
    """List commits: all, or those of USER.md, a rule, a skill, a note, a task or one of your own files."""
    entries = app.read(history.entries, log.Filter((), action, actor, session), limit or 0, target, since, until)
    cells = [(entry["commit"][:8], terminal.when(entry["time"]), entry["actor"], entry["subject"]) for entry in entries]
    app.show(entries, lambda: terminal.table(("COMMIT", "TIME (UTC)", "ACTOR", "CHANGE"), cells, "No commit matches."))


@kit.command("diff")
@click.argument("words", nargs=-1, metavar="[WHEN [WHEN]] [TARGET]")
def diff(app: App, words: tuple[str, ...]) -> None:
    """Show what a commit or a session changed, what has changed since a date, or what lies between two.

    By default it is the last commit, or the last of the target.
    """
    older, dots, newer = "".join(words[:1]).partition("..")
    is_a_range = bool(dots) and not newer.startswith("/")
    found = app.read(history.diff, [older, newer or "main", *words[1:]] if is_a_range else list(words))
    app.show(found, lambda: terminal.patch(found["diff"]))


def _memory_at(app: App, when: str, target: str | None) -> None:

    if target:
        found = app.read(history.target_at, target, when)
        app.show(found, lambda: [content.rstrip() for content in found["files"].values()])
        return
    data = app.read(history.memory_at, when)
    rows = [("rule", row["name"], row["level"], row["text"]) for row in data["rules"]]
    rows += [("skill", row["name"], row["tier"], row["description"]) for row in data["skills"]]
    rows += [("note", row["name"], row["description"], row["body"]) for row in data["topics"]]
    for row in data["records"]:
        kind = KINDS[row["kind"]]
        rows.append((kind.name, row["id"], row.get(kind.title), record_format.prose(kind, row)))
    app.show(
        data,
        lambda: [
            terminal.heading(f"USER.md at {data['commit'][:10]}"),
            data["user"],
            *terminal.table(("",) * 4, rows, ""),
        ],
    )


def _session(app: App, typed: str) -> None:
    found = app.read(history.session, typed)
    things = [(row["kind"], row["name"], row["version"], terminal.when(row["time"])) for row in found["given"]]
    taught = [(entry["commit"][:8], entry["subject"]) for entry in found["taught"]]
    app.show(
        found,
        lambda: [
            terminal.heading(f"Session {found['session']} was given"),
            *terminal.table(("KIND", "NAME", "VERSION", "TIME (UTC)"), things, "Nothing on this machine."),
            "",
            terminal.heading("It taught"),
            *terminal.table(("COMMIT", "CHANGE"), taught, "Nothing."),
        ],
    )


@kit.command("show")
@click.argument("revision", required=False, metavar="[WHEN|TARGET]")
@click.option("--at", "when", metavar="WHEN", help="Show memory, or one target, as it was then.")
@click.option("--session", metavar="ID", help="Show what that session was given, and what it taught.")
def show(app: App, revision: str | None, when: str | None, session: str | None) -> None:
    """Show a commit, a session, a note, a task or a skill, or memory as it was."""
    if session is not None and (revision or when):
        raise click.UsageError("--session takes no target and no --at.")
    if session is not None:
        _session(app, session)
        return
    if when is not None:
        _memory_at(app, when, revision)
        return
    try:
        entry = app.read(history.commit, revision or "main")
    except NotFound:
        with suppress(NotFound):
            _memory_at(app, "main", revision)
            return
        try:
            point = app.read(history.point, revision or "")
        except NotFound as unknown:
            cause = f"There is no commit {revision!r} in the store, and no session, note, task or skill of that name."
            raise NotFound(cause, unknown.hint) from unknown
        if point.session:
            _session(app, point.session)
            return
        entry = app.read(history.commit, point.commit)
    app.show(entry, lambda: [*_details(entry), "", *terminal.patch(entry["diff"])])


@kit.command("why")
@click.argument("words", nargs=-1, required=True, metavar="TARGET", shell_complete=kit.completing("skill"))
def why(app: App, words: tuple[str, ...]) -> None:
    """Trace a skill, a rule, a note, a task or a line of USER.md to its source.

    Name a line by some of its words, or as USER.md:3.
    """

    entries = app.read(history.why, " ".join(words))
    lines: list[str | terminal.Styled | terminal.Table] = (
        [f"It is {entries[-1]['tier']} now."] if "tier" in entries[-1] else []
    )
    for last in (entry["lastGiven"] for entry in entries if "lastGiven" in entry):
        lines.append(f"It was last given {clock.age(last['time'])}, to the session {last['session']}.")
    for entry in entries:
        lines += [*([f"Line {entry['line']}: {entry['text']}"] if "line" in entry else []), *_details(entry)]
    app.show(entries, lambda: lines)


COMMANDS = [show_log, diff, show, why]
