"""Rules that the agent is held to."""

from collections.abc import Callable
from typing import Any

import click

from compounded.hooks import hosts
from compounded.store.core import text
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.notes import recording
from compounded.store.rules import replay, rules
from compounded.store.rules.rule import LEVELS, Rule

from .. import kit, terminal
from ..app import App

group = kit.Group("rule", help="Add and test rules that the agent is held to.")
_name = click.argument("name", shell_complete=kit.completing("rule"))
_global = click.option("--global", "everywhere", is_flag=True, help="The rule for all projects.")
_LEVEL = click.Choice(LEVELS, False)
_PARTS = {
    "command": ("WORDS", "Before this command, such as 'git push --force*'."),
    "edit": ("GLOB", "Before an edit of such a file."),
    "adds": ("REGEX", "Only an edit that adds this."),
    "tool": ("NAME", "Before this tool, such as 'mcp__linear__*'."),
    "prompt": ("REGEX", "Give it as advice with a message of yours that matches."),
    "staged": ("GLOB", "Before a commit that would hold such a file."),
    "branch": ("GLOB", "Only on such a branch, or for a push to one."),
    "matches": ("REGEX", "Only a call whose text or arguments match."),
    "unless": ("REGEX", "Not a call whose text or arguments match."),
    "unless-asked": ("REGEX", "Not in a turn where your own message matches."),
    "needs-command": ("WORDS", "Only if this has not passed."),
    "needs-tool": ("NAME", "Only if this tool has not been used."),
    "needs-edit": ("GLOB", "Only if no such file was edited."),
    "since-edit": ("GLOB", "Only after such an edit, and counting from the last."),
}
_QUICK_REPLAY = 2


def _trigger_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "--level", type=_LEVEL, help="By default remind, which holds the call back once. Advice holds nothing."
    )(command)
    command = click.option("--folder", metavar="DIR", help="Only in this folder of the project.")(command)
    command = click.option("--needs-all/--needs-any", default=None, help="All that it needs, or any one.")(command)
    about = "Have a model read each turn's changes to its files. That sends the diff."
    command = click.option("--judge/--no-judge", default=None, help=about)(command)
    command = click.option("--stop/--no-stop", default=None, help="Before the agent stops.")(command)
    for flag, (metavar, about) in reversed(_PARTS.items()):
        command = click.option(f"--{flag}", multiple=True, metavar=metavar, help=about)(command)
    return _global(command)


def _given(app: App, options: Json) -> Json:
    if options["folder"]:
        options = {**options, "folder": app.read(recording.folder_in_project, options["folder"])}
    typed = {key.replace("_", "-"): value for key, value in options.items() if value not in (None, ())}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in typed.items()}


def _replayed(app: App, rule: Rule, folder: str = "", seconds: float = float("inf")) -> tuple[Json, str]:
    from compounded.store.sessions import past_sessions, searching

    folders = app.read(past_sessions.folders_of, app.read(searching.own_project))
    result = replay.run(hosts.every(), rule, folders, folder, seconds)
    if not result["sessions"]:
        return result, "There are no past sessions here to try it on."
    past = f"{text.count(result['sessions'], 'past session')} with {text.count(result['calls'], 'call')} of its kind"
    often = (
        f"have {'fired' if rule.holds else 'been given'} {text.count(len(result['fires']), 'time')}"
        if result["fires"]
        else "never have fired"
    )
    silent = f" It would have kept silent at {result['silent']} more, once overridden." if result["silent"] else ""
    return result, f"In {past}, it would {often}.{silent}"


def _saved(app: App, rule: Rule, tried: bool = False) -> None:
    lines = [app.commits[-1] if app.commits else "Nothing to change."]
    try:
        lines += [_replayed(app, rule, seconds=_QUICK_REPLAY)[1]] if tried and not rule.is_for_the_start else []
    except Refusal as refusal:
        app.tell(refusal.cause)
    app.done(app.read(rules.row, rule), "\n".join(lines))


@group.command("add")
@click.argument("name")
@click.argument("words", metavar="TEXT")
@_trigger_options
def add(app: App, name: str, words: str, everywhere: bool, **options: Any) -> None:
    """Add a rule. Each option with a value can be repeated, and means any of them."""
    _saved(app, app.write(rules.add, name, words, _given(app, options), everywhere), tried=True)


@group.command("list")
def list_rules(app: App) -> None:
    """List the rules of this project and of all projects, with their record."""
    rows = app.read(rules.listing)
    cells = [
        (
            row["name"],
            "broken" if row["problem"] else "in review" if row["review"] else row["level"],
            *(row[key] for key in ("scope", "fired", "overridden")),
            row["problem"] or row["text"],
        )
        for row in rows
    ]
    headings = ("NAME", "LEVEL", "SCOPE", "FIRED", "OVERRIDDEN", "TEXT")
    app.show(rows, lambda: terminal.table(headings, cells, "No rules yet. See `compounded rule add --help`."))


@group.command("show")
@_name
@_global
def show(app: App, name: str, everywhere: bool) -> None:
    """Show a rule with its trigger and its record."""
    row = app.read(rules.show, name, everywhere)
    keys = ("name", "level", "scope", "trigger", "review", "problem", "fired", "heeded", "overridden", "path")
    facts = [f"{key}: {row[key]}" for key in keys if row[key] or type(row[key]) is int]
    facts += filter(None, [rules.record_in_words(row)])
    app.show(row, lambda: [*facts, "", row["text"]])


@group.command("edit")
@_name
@click.option("--text", "words", help="The rule in your words.")
@_trigger_options
def edit(app: App, name: str, words: str | None, everywhere: bool, **options: Any) -> None:
    """Replace parts of a rule; an empty value removes one. With no option, it opens in the editor."""
    if (news := _given(app, options)) or words is not None:
        news = {key: [] if value == [""] else value for key, value in news.items()}
        _saved(app, app.write(rules.change, name, news, words, everywhere), tried=bool(news.keys() - {"level"}))
        return
    from ..screen import editing

    changed = editing.edit_stored(app, app.read(rules.own_path, name, everywhere))
    app.done({**app.read(rules.show, name, everywhere), "changed": changed})


@group.command("level")
@_name
@click.argument("level", type=_LEVEL)
@_global
def set_level(app: App, name: str, level: str, everywhere: bool) -> None:
    """Have a rule advise or remind the agent, ask you, or block the call."""
    _saved(app, app.write(rules.change, name, {"level": level}, None, everywhere))


@group.command("delete")
@_name
@_global
def delete(app: App, name: str, everywhere: bool) -> None:
    """Delete a rule. `undo` brings it back."""
    app.done(app.write(rules.delete, name, everywhere))


@group.command("test")
@_name
@click.option("--transcripts", default="", metavar="DIR", shell_complete=kit.paths, help="By default this project's.")
@_global
def test(app: App, name: str, transcripts: str, everywhere: bool) -> None:
    """Show where a rule would have fired in past sessions."""
    result, summary = _replayed(app, app.read(rules.get, name, everywhere), transcripts)
    cells = [(fire["session"][:8], fire["tool"], fire["subject"]) for fire in result["fires"]]
    app.show(result, lambda: [*terminal.table(("SESSION", "TOOL", "CALL"), cells, "")[: len(cells)], summary])


@group.command("pause")
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=kit.completing("rule"))
@click.option("--resume", is_flag=True, help="Have them hold again.")
@click.option("--session", default="", metavar="ID", help="By default this one, or the last in this project.")
def pause(app: App, names: tuple[str, ...], resume: bool, session: str) -> None:
    """Lift all rules, or some, for one session."""
    result = app.write(rules.pause, names, resume, session)
    paused = "all rules" if "*" in result["paused"] else ", ".join(result["paused"]) or "no rule"
    app.done(result, f"Paused in session {result['session'][:8]}: {paused}.")


COMMANDS = [group]
