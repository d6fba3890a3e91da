"""Help and shell completion."""

import click

from .. import kit
from ..app import App


@kit.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(app: App, shell: str) -> None:
    """Print the script for shell completion.

    For bash, add this to ~/.bashrc: eval "$(compounded completion bash)"
    """
    from click.shell_completion import get_completion_class

    maker = get_completion_class(shell)
    assert maker
    script = maker(click.get_current_context().find_root().command, {}, "compounded", "_COMPOUNDED_COMPLETE").source()
    app.show(script, lambda: [script])


@kit.command("help")
@click.argument("topic", nargs=-1)
@click.option("--all", "lists_all", is_flag=True, help="List every command.")
def show_help(app: App, topic: tuple[str, ...], lists_all: bool) -> None:
    """Show the help of a command."""
    context = click.get_current_context().find_root()
    context.meta["lists_all"] = lists_all
    for word in topic:
        if isinstance(context.command, click.Group):
            command = context.command.get_command(context, word)
            if command is None:
                kit.no_such_command(context, word)
            context = click.Context(command, context, word)
    click.echo(context.get_help())


COMMANDS = [completion, show_help]
