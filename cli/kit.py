"""What every command is built from: the global flags, groups, and completion."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NoReturn

import click

from compounded.hooks import command_line, commands, hosts
from compounded.store import VERSION
from compounded.store.core import clock, config_format, files, kinds, limits, text
from compounded.store.core.errors import Refusal, rewound_refusal
from compounded.store.core.store import Store

from .app import App

Completer = Callable[[click.Context, click.Parameter, str], list[str]]
_TEXT_MARK = "\0"  # No real argument can hold it.
# What people look for under another command.
_ELSEWHERE = {
    **dict.fromkeys(("search", "find"), "search WORDS"),
    "conflicts": "review list --kind conflict",
    "approve": "review accept",
    "stale": "note list --stale",
}
_CHANGE_NO_MEMORY = ("check", "report", "handoff", "export", "dashboard", "mcp", "debug turns", "debug outcome")
GLOBAL_FLAGS = (
    (("--json",), "Print one JSON value."),
    (("-o", "--output"), "text, json or yaml."),
    (("--dry-run",), "Show what a write would do."),
    (("-y", "--yes"), "Agree to what would be asked."),
    (("-f", "--force"), "Replace a file, or override a proposal's findings."),
    (("--allow-secret",), "Store text that looks like a credential."),
    (("-q", "--quiet"), "Print no confirmations."),
    (("--no-color",), "Print no colour."),
    (("--verbose",), "Name the store and each commit."),
    (("--debug",), "Add diagnostics, and a traceback on an error."),
    (("-c", "--config"), "Read settings from this file too."),
    (("-v", "--version"), "Print the version."),
)


def _set_flag(ctx: click.Context, parameter: click.Parameter, value: Any) -> None:
    app, name = ctx.obj, parameter.opts[-1][2:].replace("-", "_")
    if not value or ctx.resilient_parsing:
        return
    if name == "version":
        click.echo(f"compounded {VERSION}")
        ctx.exit()
    elif name == "no_color":
        os.environ["NO_COLOR"] = "1"
    elif name == "config":
        app.caller = app.caller._replace(config_file=os.path.abspath(value))
    elif name == "json":
        app.output = "json"
    elif name in app.caller._fields:
        app.caller = app.caller._replace(**{name: value})
    else:
        setattr(app, name, value)


@cache
def global_flags(hidden: bool = True) -> list[click.Parameter]:
    valued: dict[str, Any] = {
        "--output": {"type": click.Choice(["text", "json", "yaml"], False)},
        "--config": {"metavar": "FILE"},
    }
    return [
        click.Option(
            (*names, "global" + names[-1].replace("-", "_")),
            help=about,
            hidden=hidden,
            expose_value=False,
            callback=_set_flag,
            is_eager=True,
            **valued.get(names[-1], {"is_flag": True}),
        )
        for names, about in GLOBAL_FLAGS
        if not (hidden and "--version" in names)  # After a command, -v is more likely a value.
    ]


def as_typed(arguments: list[str]) -> list[str]:
    """Mark arguments that start with a dash and yet can only be text. Only a path may be other than UTF-8."""
    for word in arguments:
        if re.search("[\udc80-\udcff]", word) and not os.path.lexists(os.path.dirname(word) or word):
            raise Refusal(f"The argument {text.one_line(word, 40)!r} is not UTF-8 text.", "set your terminal to UTF-8.")
    return [_TEXT_MARK + word if command_line.is_text(word) else word for word in arguments]


def _unmarked(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unmarked, value))
    return value.removeprefix(_TEXT_MARK) if isinstance(value, str) else value


def _first_sentence(about: str | None) -> str:
    """Click would cut it short to fit a line."""
    return re.split(r"(?<=[a-z`)]\.) ", " ".join((about or "").split()))[0]


class Command(click.Command):
    """Takes the global flags in any position, and passes the App to its function."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.params += global_flags()

    def get_short_help_str(self, limit: int = 45) -> str:
        return _first_sentence(self.help)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click keeps only the last value of a repeated option."""
        if not ctx.resilient_parsing:
            for option, times in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
                single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
                if times > 1 and single and "--output" not in option.opts:  # An alias may set that one first.
                    ctx.fail(f"{option.opts[-1]} takes one value, and was given {times} times.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        assert self.callback
        if name := ctx.obj.caller.config_file or os.environ.get("CLAUDE_MEMORY_CONFIG"):
            config_format.validate(
                files.read_input(name, limits.DOCUMENT) if os.path.exists(name) or self.name != "set" else b"", name
            )
        if rewound_to := Store().rewound_to:
            spelling = ctx.command_path.partition(" ")[2]
            if commands.ACCESS.get(spelling) is not commands.READS and spelling not in _CHANGE_NO_MEMORY:
                raise rewound_refusal(rewound_to)
        if ctx.obj.caller.actor != "agent":  # A sandbox would keep it from the person's folders.
            with suppress(Refusal):  # The command itself says what is wrong with the store, or mends it.
                ctx.obj.write(hosts.put_back_moved_skills)
        return self.callback(ctx.obj, **{name: _unmarked(value) for name, value in ctx.params.items()})


def either(argument: str | None, option: str | None, what: str) -> str | None:
    """A value that has two spellings."""
    if argument and option and argument.lower() != option.lower():
        raise click.UsageError(f"The {what} is given twice: as {argument!r} and as {option!r}.")
    return option or argument


def no_such_command(ctx: click.Context, word: str) -> NoReturn:
    assert isinstance(ctx.command, click.Group)
    names = ctx.command.list_commands(ctx)
    close = text.nearest(word, [name for name in names if name != "purge" or text.nearest(word, [name], 0.75)])
    close = command_line.OTHER_VERBS[word] if command_line.OTHER_VERBS.get(word) in names else close
    hint = f"did you mean `{ctx.command_path} {close}`?" if close else f"see `{ctx.command_path} --help`."
    if word in ("forget", "delete", "remove", "rm", "erase") and not ctx.parent:
        hint = "use `note delete`, `rule delete`, `skill remove` or `user remove`. `undo` reverses each."
    elif word in _ELSEWHERE:
        hint = f"use `compounded {_ELSEWHERE[word]}`."
    elif groups := [name for name in commands.COMMANDS if word in commands.verbs_of(name) and not ctx.parent]:
        hint = f"did you mean `{ctx.command_path} {groups[0]} {word}`?" if len(groups) == 1 else hint
    elif "add" in names and commands.COMMANDS[str(ctx.command.name)].implied:
        hint += f" To save those words, use `{ctx.command_path} add`."
    ctx.fail(f"There is no command {word!r}.\nHint: {hint}")


class Group(click.Group):
    """It never looks for its verb: `command_line.read` has put that first."""

    command_class = Command

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.params += global_flags()

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if self.get_command(ctx, args[0]) is None and not ctx.resilient_parsing and args[0][:1] != "-":
            no_such_command(ctx, _unmarked(args[0]))
        return super().resolve_command(ctx, args)


def command(name: str, **options: Any) -> Callable[[Callable[..., Any]], click.Command]:
    return click.command(name, cls=Command, **options)


def completing(kind: str) -> Completer:
    """Completes the names of skills or notes, or the ids of a kind of record."""

    def complete(_: click.Context, __: click.Parameter, typed: str) -> list[str]:

        from compounded.store.search import browsing

        with suppress(Refusal):
            return [name for name in App().read(browsing.names, kind) if name.startswith(typed) and name.isprintable()]
        return []

    return complete


def paths(_: click.Context, __: click.Parameter, typed: str) -> list[Any]:
    """Has the shell complete file names."""
    from click.shell_completion import CompletionItem

    return [CompletionItem(typed, "file")]


def read_stdin(what: str, limit: int) -> bytes:
    if not sys.stdin or sys.stdin.isatty():
        raise Refusal(f"{what} is read from standard input.", "pipe it in, or redirect a file with <.")
    data = sys.stdin.buffer.read(limit + 1)
    limits.check_size(what, len(data), limit)
    return data


def recent(rows: list[files.Json], since: str | None, limit: int | None) -> list[files.Json]:
    start = clock.period(since, None)[0]
    return [row for row in rows if clock.seconds(kinds.last_time(row)) >= start][:limit]


def write_file(app: App, path: str, content: str, ours: str = "") -> str:
    """Write a file that the person asked for. One that exists needs --force, unless it holds the mark `ours`."""

    replaceable = bool(ours) and ours.encode() in (files.read(path) or b"")[:1000]
    files.check_target(path, app.workspace.root, app.force or replaceable)
    if not app.caller.dry_run:
        files.rewrite(path, text.encode(content))
    return os.path.abspath(path)


skill_name = click.argument("name", shell_complete=completing("skill"))
project_path = click.argument("path", required=False, default="", shell_complete=paths)
all_branches = click.option("--all-branches", is_flag=True, help="Read the memory of every branch.")

since_option = click.option("--since", metavar="DATE", help="Only those saved or changed from then on.")
limit_option = click.option("--limit", type=click.IntRange(1), help="Only the first so many.")
