"""The entry point: the table of commands, loaded lazily, and the one place where errors become exit codes."""

import errno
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
    "Learn": {
        "review": "review",
        "learn": "learn",
        "tidy": "learn",
        "rule": "rules",
        "check": "check",
        "share": "share",
    },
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
_EVERYDAY = {
    "review": "Decide on what has been suggested.",
    "learn": "Find lessons in past sessions.",
    "search WORDS": "Look something up.",
    "user add TEXT": "Tell every session something.",
    "rule add NAME TEXT": "Hold the agent to something.",
    "memory": "Open the screen, to read and edit everything.",
    "undo": "Take the last change back.",
}


class Root(kit.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in MODULES if name not in _HIDDEN]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"compounded.cli.commands.{MODULES[cmd_name]}")
        found: click.Command = next(one for one in module.COMMANDS if one.name == cmd_name)
        return found

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Every day"):
            formatter.write_dl(list(_EVERYDAY.items()))
        with formatter.section("All commands, each with a --help of its own"):
            formatter.write_dl([(job, ", ".join(names)) for job, names in JOBS.items()])
        click.Command.format_options(self, ctx, formatter)


def _front_door() -> None:
    if not (context := click.get_current_context()).invoked_subcommand:
        from compounded.cli.commands import status

        status.front_door(context.obj)


root = Root(
    "compounded",
    help="Memory, rules and skills for coding agents, kept in git. The options work with every command, anywhere.",
    invoke_without_command=True,
    callback=_front_door,
    context_settings={"help_option_names": ["-h", "--help"]},
)
root.params = kit.global_flags(hidden=False)


def _invoke(app: App, arguments: list[str]) -> int:
    path, rest = command_line.read(arguments)
    try:
        code = root.main(kit.as_typed([*path, *rest]), "compounded", obj=app, standalone_mode=False)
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
        if isinstance(error, OSError) and app.host.shell().sandboxed and error.errno in (errno.EROFS, errno.EPERM):
            error = Refusal(
                "The sandbox does not let this write there.", "ask the person to run `compounded doctor --fix`."
            )
        elif isinstance(error, OSError):
            error = Refusal(
                f"{error.filename or 'A file'}: {error.strerror}.",
                "check the path, its permissions and the free space.",
            )
        elif not isinstance(error, Refusal):
            error = Refusal(
                f"Something unexpected went wrong ({type(error).__name__}).", "run `compounded doctor`, or add --debug."
            )
        terminal.warn(f"Error: {error.cause}" + (f"\nHint: {error.hint}" if error.hint else ""))
        return 1


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # The store's file names are UTF-8 whatever the locale.
        os.execv(sys.executable, [*system.python_command("compounded.cli.main"), *sys.argv[1:]])
    code = run(sys.argv[1:])
    gc.freeze()  # Spares the collections at exit.
    sys.exit(code)


if __name__ == "__main__":
    main()
