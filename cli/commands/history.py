"""Reading history."""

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
@click.option("--actor", default="", help="user, agent, hook or verifier.")
@click.option("--session", default="", metavar="ID")
@click.option("--since", "--from", metavar="DATE")
@click.option("--until", "--to", metavar="DATE")
@click.option("-n", "--limit", type=click.IntRange(1))
def show_log(
    app: App,
    target: str | None,
    action: str,
    actor: str,
    session: str,
    since: str | None,
    until: str | None,
    limit: int | None,
) -> None:
    """List commits: all, or those of USER.md, a skill, a note or a task."""
    wanted = log.Filter((), action, actor, session, *clock.period(since, until))
    entries = app.read(history.entries, wanted, limit or 0, target)
    cells = [(entry["commit"][:8], terminal.when(entry["time"]), entry["actor"], entry["subject"]) for entry in entries]
    app.show(entries, lambda: terminal.table(("COMMIT", "TIME (UTC)", "ACTOR", "CHANGE"), cells, "No commit matches."))


@kit.command("diff")
@click.argument("revision", default="main", metavar="[REV]")
@click.argument("newer", default="", metavar="[REV]")
def diff(app: App, revision: str, newer: str) -> None:
    """Show what a commit changed, by default the last, or what lies between two."""
    revision, dots, rest = revision.partition("..")
    found = (
        app.read(history.between, revision, newer or rest or "main")
        if newer or dots
        else app.read(history.commit, revision)
    )
    app.show({"commit": found["commit"], "diff": found["diff"]}, lambda: terminal.patch(found["diff"]))


def _memory_at(app: App, when: str, target: str | None) -> None:

    if target:
        found = app.read(history.target_at, target, when)
        app.show(found, lambda: [content.rstrip() for content in found["files"].values()])
        return
    data = app.read(history.memory_at, when)
    rows = [("skill", row["name"], row["tier"], row["description"]) for row in data["skills"]]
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


@kit.command("show")
@click.argument("revision", required=False, metavar="[REV|TARGET]")
@click.option("--at", "when", metavar="DATE|REV", help="Show memory, or one target, as it was then.")
def show(app: App, revision: str | None, when: str | None) -> None:
    """Show a commit, a note, a task or a skill, or memory as it was."""
    if when:
        _memory_at(app, when, revision)
        return
    try:
        entry = app.read(history.commit, revision or "main")
    except NotFound as no_commit:
        try:
            _memory_at(app, "main", revision)
        except NotFound:
            cause = f"There is no commit {revision!r} in the store, and no note, task or skill of that name."
            raise NotFound(cause, no_commit.hint) from no_commit
        return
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
    for entry in entries:
        lines += [*([f"Line {entry['line']}: {entry['text']}"] if "line" in entry else []), *_details(entry)]
    app.show(entries, lambda: lines)


COMMANDS = [show_log, diff, show, why]
