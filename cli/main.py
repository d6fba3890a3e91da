"""The entry point: each command loaded when it is needed, and the one place where errors become exit codes."""

import errno
import gc
import importlib
import io
import os
import sys

import click

from compounded.hooks import command_line, commands
from compounded.store.core import system
from compounded.store.core.errors import Refusal

from . import kit, terminal
from .app import App

_OPTIONS_LISTED = ("--json", "--dry-run", "--yes", "--version")


class Root(kit.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in commands.COMMANDS if name not in commands.HIDDEN]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in commands.COMMANDS:
            return None
        module = importlib.import_module(f"compounded.cli.commands.{commands.COMMANDS[cmd_name].module}")
        found: click.Command = next(command for command in module.COMMANDS if command.name == cmd_name)
        return found

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if ctx.meta.get("lists_all"):
            with formatter.section("All commands, each with a --help of its own"):
                formatter.write_dl([(job, ", ".join(names)) for job, names in commands.BY_JOB.items()])
            click.Command.format_options(self, ctx, formatter)
            return
        for heading, listed in commands.EVERYDAY.items():
            with formatter.section(heading):
                formatter.write_dl(list(listed.items()))
        with formatter.section("Options"):
            formatter.write_dl(
                [(", ".join(names), about) for names, about in kit.GLOBAL_FLAGS if names[-1] in _OPTIONS_LISTED]
            )


def _front_door() -> None:
    if not (context := click.get_current_context()).invoked_subcommand:
        from .commands import status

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
    system.waiting_room.append(terminal.warn)
    code = run(sys.argv[1:])
    gc.freeze()  # Spares the collections at exit.
    sys.exit(code)


if __name__ == "__main__":
    main()
