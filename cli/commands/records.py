"""Each kind of record's own verbs, in cmem's spellings."""

import click

from compounded.store.core import clock, documents, files, kinds, limits, text
from compounded.store.core.kinds import KINDS
from compounded.store.notes import record_format, recording, reports

from .. import kit
from .. import record_verbs as verbs
from ..app import App

_GROUPS = {name: verbs.group_for(kind) for name, kind in KINDS.items()}
decision, pattern, task, knowledge, session, summary = (
    _GROUPS[name] for name in ("decision", "pattern", "task", "knowledge", "session", "summary")
)
decision.help = f"{decision.help}\n\n`decision TEXT WHY [ALTERNATIVES]` is short for `decision add`."
pattern.help = f"{pattern.help}\n\n`pattern NAME TEXT [SCORE] [PRIORITY]` is short for `pattern add`."


@decision.command("add")
@click.argument("what", metavar="TEXT")
@click.argument("why")
@click.argument("alternatives", required=False)
@kit.project_path
@click.option("--impact")
@click.option("--outcome")
@click.option("--supersedes", metavar="ID", help="The decision that this one replaces.")
@verbs.scope_option
@verbs.folder_option
@verbs.file_option
def add_decision(
    app: App, what: str, why: str, path: str, scope: str | None, cited: tuple[str, ...], **more: str | None
) -> None:
    """Record a decision. Alternatives are separated by commas."""
    app.stand_in(path)
    verbs.add(app, "decision", {"decision": what, "reasoning": why, **more}, scope, cited)


@pattern.command("add")
@click.argument("name")
@click.argument("description")
@click.argument("score", required=False)
@click.argument("level", required=False, metavar="[PRIORITY]")
@click.option("--effectiveness", help="From 0 to 1.")
@verbs.priority_option
@verbs.scope_option
@verbs.folder_option
@verbs.file_option
def add_pattern(
    app: App,
    name: str,
    description: str,
    score: str | None,
    level: str | None,
    scope: str | None,
    cited: tuple[str, ...],
    **flags: str | None,
) -> None:
    """Record a pattern, or one more occurrence of it."""
    if score and score.lower() in kinds.PRIORITIES:
        score, level = None, score
    fields = {
        "effectiveness": kit.either(score, flags["effectiveness"], "score"),
        "priority": kit.either(level, flags["priority"], "priority"),
        "folder": flags["folder"],
    }
    verbs.add(app, "pattern", {"pattern": name, "description": description, **fields}, scope, cited)


@pattern.command("resolve")
@verbs.identifier("pattern")
@click.argument("solution")
def resolve(app: App, key: str, solution: str) -> None:
    """Close a pattern with its solution."""
    verbs.update(app, "pattern", key, "resolve", {"status": "resolved", "solution": solution})


@pattern.command("search")
@click.argument("words", nargs=-1, required=True)
def search_patterns(app: App, words: tuple[str, ...]) -> None:
    """Search patterns, resolved ones too."""
    from compounded.store.notes import recalling

    found = app.read(recalling.find, " ".join(words), ["pattern"], False, 0)
    verbs.print_list(app, KINDS["pattern"], [lesson.row for lesson in found])


@task.command("add")
@click.argument("description")
@verbs.priority_option
@click.option("--assignee")
@click.option("--due", help="A date, or any text.")
@verbs.scope_option
@verbs.folder_option
@verbs.file_option
def add_task(app: App, due: str | None, scope: str | None, cited: tuple[str, ...], **fields: str | None) -> None:
    """Add a task."""
    verbs.add(app, "task", {**fields, "dueDate": due}, scope, cited)


@task.command("add-bulk")
@click.argument("file", shell_complete=kit.paths)
@verbs.scope_option
def add_bulk(app: App, file: str, scope: str | None) -> None:
    """Add the tasks of a JSON file, in one commit."""

    data = (
        kit.read_stdin("The task list", limits.YAML_IMPORT)
        if file == "-"
        else files.read_input(file, limits.YAML_IMPORT)
    )
    verbs.saved(app, app.write(recording.add_tasks, data, file, scope or ""))


@task.command("start")
@verbs.identifier("task")
def start_task(app: App, key: str) -> None:
    """Mark a task as in progress."""
    verbs.update(app, "task", key, "start", {"status": "in-progress"})


@task.command("complete")
@click.argument("words", nargs=-1, required=True, metavar="ID... [OUTCOME]", shell_complete=kit.completing("task"))
@click.option("--outcome", hidden=True)
def complete_task(app: App, words: tuple[str, ...], outcome: str | None) -> None:
    """Complete one task or several."""
    rows = app.write(recording.complete_tasks, words, outcome)
    if len(rows) == 1:
        verbs.saved(app, rows[0])
    else:
        app.done(rows)


@task.command("reopen")
@verbs.identifier("task")
def reopen_task(app: App, key: str) -> None:
    """Open a task again."""
    verbs.update(app, "task", key, "reopen", {"status": "open"})


@task.command("export")
@click.argument(
    "form", default="json", type=click.Choice(["json", "github-issues"], False), metavar="[json|github-issues]"
)
@click.argument("status", required=False)
@kit.all_branches
def export_tasks(app: App, form: str, status: str | None, all_branches: bool) -> None:
    """Print tasks as JSON, or as the text of GitHub issues."""

    rows = app.read(recording.listing, KINDS["task"], True, all_branches)
    rows = verbs.narrow(KINDS["task"], rows, "status", status)
    data = {"exportedAt": clock.now(), "totalTasks": len(rows), "tasks": rows}
    app.output = "json" if form == "json" and app.output == "text" else app.output
    app.show(data, lambda: [reports.github_issues(rows)])


@knowledge.command("add")
@click.argument("key")
@click.argument("value")
@click.option("--category", default="general")
@verbs.scope_option
@verbs.folder_option
@verbs.file_option
def add_knowledge(app: App, scope: str | None, cited: tuple[str, ...], **fields: str) -> None:
    """Save a fact. The same key in the same category replaces it."""
    verbs.add(app, "knowledge", fields, scope, cited)


@knowledge.command("get")
@click.argument("key")
@click.argument("category", required=False)
@click.option("--category", "flagged", hidden=True)
def get_knowledge(app: App, key: str, category: str | None, flagged: str | None) -> None:
    """Print a fact."""
    row = app.read(recording.show_knowledge, key, kit.either(category, flagged, "category"))
    app.show(row, lambda: [record_format.as_text(row.get("value"))])


@session.command("start")
@click.argument("name")
@click.argument("context", default="{}", metavar="[JSON]")
def start_session(app: App, name: str, context: str) -> None:
    """Start a session, ending the one before."""

    parsed = documents.parse_object(text.encode(context), "The session's context")
    verbs.saved(app, app.write(recording.start_session, name, parsed))


@session.command("end")
@click.argument("words", nargs=-1, metavar="[ID] [OUTCOME]")
@click.option("--outcome")
def end_session(app: App, words: tuple[str, ...], outcome: str | None) -> None:
    """End the current session, or the one named."""
    verbs.saved(app, app.write(recording.end_session, words, outcome))


@session.command("cleanup")
def clean_sessions(app: App) -> None:
    """End every session that was left active."""
    verbs.saved(app, app.write(recording.end_all_sessions))


@summary.command("generate")
@click.argument("title")
@click.option("--content", help="The summary's text. By default, a template with the project's state.")
@click.option("--session", "session_id", metavar="ID")
@click.option("--type", "label")
@verbs.scope_option
def generate(
    app: App, title: str, content: str | None, session_id: str | None, label: str | None, scope: str | None
) -> None:
    """Save a summary."""
    fields = {"title": title, "content": content, "type": label}
    verbs.saved(app, app.write(recording.add_summary, fields, session_id, scope or ""))


@summary.command("view")
@verbs.identifier("summary")
def view(app: App, key: str) -> None:
    """Show a summary by its id, its title, or the file name that it had in cmem."""
    verbs.print_one(app, KINDS["summary"], app.read(recording.show_summary, key))


COMMANDS = list(_GROUPS.values())
