"""The entry point: the table of commands, loaded lazily, and the one place where errors become exit codes."""

import gc
import importlib
import io
import os
import sys

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.hooks.handlers import command_line
from compounded.store.base import system
from compounded.store.base.errors import Refusal
from compounded.store.model.kinds import KINDS

# For each job, its commands and the module that holds each.
JOBS = {
    "Set up": {
        **dict.fromkeys(("install", "uninstall"), "setup"),
        **{name: name for name in ("status", "doctor", "config")},
        **dict.fromkeys(("completion", "help"), "shell"),
    },
    "Learn": {"review": "review", "learn": "learn", "tidy": "learn", "rule": "rules"},
    "Remember": {"user": "memory", "memory": "memory", "recall": "search", "search": "search"},
    "Skills": {
        "skill": "skills",
        **dict.fromkeys(("trust-status", "verify", "trust", "demote", "pin", "unpin"), "skills"),
    },
    "Project memory": {
        **dict.fromkeys(KINDS, "records"),
        **dict.fromkeys(("init", "project", "branch", "render"), "project"),
        **dict.fromkeys(("context", "stats", "report", "handoff"), "reports"),
    },
    "History": {
        **dict.fromkeys(("log", "show", "diff", "why"), "history"),
        **dict.fromkeys(("undo", "purge"), "taking_back"),
    },
    "Other machines and tools": {
        **dict.fromkeys(("export", "import", "sync", "conflicts", "backup"), "exchange"),
        "dashboard": "pages",
        "mcp": "mcp",
    },
}
_HIDDEN = {"prompt": "pages", "memory-folder": "memory", "debug": "debug"}
MODULES = {name: module for table in (*JOBS.values(), _HIDDEN) for name, module in table.items()}
_EXAMPLES = (
    ('compounded user add "I prefer pnpm"', "every session will know"),
    ('compounded task add "Fix the login test"', "stays with this branch until it merges"),
    ("compounded trust-status", "how near each skill is to its next tier"),
    ("compounded export memory.bundle", "to import on another machine"),
)


class Root(kit.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in MODULES if name not in _HIDDEN]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"compounded.cli.commands.{MODULES[cmd_name]}")
        found: click.Command = next(one for one in module.COMMANDS if one.name == cmd_name)
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in JOBS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(job):
                formatter.write_dl([(str(one.name).ljust(12), one.get_short_help_str(64)) for one in commands])
        with formatter.section("Examples"):
            formatter.write_dl(_EXAMPLES, col_max=42)


root = Root(
    "compounded",
    help="Git-native memory with versioned skills. The options below work with every command, in any position.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
root.params = kit.global_flags(hidden=False)


def _invoke(app: App, arguments: list[str]) -> int:
    path, rest = command_line.read(arguments)
    try:
        code = root.main(kit.as_typed([*path, *rest]) or ["--help"], "compounded", obj=app, standalone_mode=False)
        return code if isinstance(code, int) else 0
    finally:
        for notice in app.notices:
            terminal.warn(f"Note: {notice}")
        if app.verbose:
            terminal.warn(
                "\n".join([f"Store: {app.workspace.root}", *(f"Commit: {subject}" for subject in app.commits)])
            )


def run(arguments: list[str]) -> int:
    app = App()
    try:
        return _invoke(app, arguments)
    except click.ClickException as error:
        error.show(shown := io.StringIO())
        terminal.warn(shown.getvalue().replace("\\x00", "").rstrip())  # Without the mark that `as_typed` puts on text.
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except Exception as error:
        if app.debug:
            raise
        if isinstance(error, OSError):
            error = Refusal(
                f"{error.filename or 'A file'}: {error.strerror}.",
                "check the path, its permissions and the free space.",
            )
        elif not isinstance(error, Refusal):
            error = Refusal(
                f"Something unexpected went wrong ({type(error).__name__}).", "run `compounded doctor`, or add --debug."
            )
        terminal.warn(f"Error: {error.cause}" + f"\nHint: {error.hint}" * bool(error.hint))
        return 1


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # The store's file names are UTF-8 whatever the locale.
        os.execv(sys.executable, [*system.python_command("compounded.cli.main"), *sys.argv[1:]])
    code = run(sys.argv[1:])
    gc.freeze()  # Spares the collections at exit.
    sys.exit(code)


if __name__ == "__main__":
    main()
