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
    "Rules and review": {"review": "review", "learn": "learn", "tidy": "learn", "rule": "rules"},
    "Notes": {"note": "note", "search": "search", "recall": "search", "user": "memory", "memory": "memory"},
    "Skills": {"skill": "skills"},
    "Your team": {"share": "share", "check": "check", "render": "project"},
    "Project records": {
        **dict.fromkeys(KINDS, "records"),
        **dict.fromkeys(("init", "project", "branch"), "project"),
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
_ALSO_UNDER_SKILL = dict.fromkeys(command_line.TRUST_VERBS, "skills")
_HIDDEN = {"prompt": "pages", "memory-folder": "memory", "debug": "debug"}
MODULES = {name: module for table in (*JOBS.values(), _ALSO_UNDER_SKILL, _HIDDEN) for name, module in table.items()}
_LISTED = {
    "Every day": {
        "review": "Decide on what has been suggested.",
        "learn": "Find lessons in past sessions.",
        "rule": "Advise the agent, or hold it to something.",
        "note": "Save something to remember, or list it all.",
        "skill": "See the agent's skills, and set how far each is trusted.",
        "search": "Look something up, also in past sessions.",
        "undo": "Take the last change back.",
    },
    "With others": {
        "share": "Give a rule, a note or a skill to your team.",
        "check": "Judge a diff by the rules, in a git hook or CI.",
        "sync": "Keep your own machines in step.",
    },
    "Now and then": {
        "dashboard": "Write a page of what it has done for you.",
        "why": "Trace something to its source.",
        "status": "Show what is in play.",
        "doctor": "Find and mend problems.",
        "config": "Read and change settings.",
        "install": "Add it to your agents.",
        "uninstall": "Take it out. Your memory stays.",
        "help": "Explain a command. With --all, list every one.",
    },
}
_OPTIONS_LISTED = ("--json", "--dry-run", "--yes", "--version")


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
        if ctx.meta.get("lists_all"):
            with formatter.section("All commands, each with a --help of its own"):
                formatter.write_dl([(job, ", ".join(names)) for job, names in JOBS.items()])
            with formatter.section("Under `skill`, and also by themselves"):
                formatter.write_text(", ".join(_ALSO_UNDER_SKILL))
            click.Command.format_options(self, ctx, formatter)
            return
        for heading, commands in _LISTED.items():
            with formatter.section(heading):
                formatter.write_dl(list(commands.items()))
        with formatter.section("Options"):
            formatter.write_dl(
                [(", ".join(names), about) for names, about in kit.GLOBAL_FLAGS if names[-1] in _OPTIONS_LISTED]
            )


def _front_door() -> None:
    if not (context := click.get_current_context()).invoked_subcommand:
        from compounded.cli.commands import status

        status.front_door(context.obj)


root = Root(
    "compounded",
    help="Rules, notes and skills for coding agents, kept in git.",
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
