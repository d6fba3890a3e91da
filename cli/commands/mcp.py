"""Starting the MCP server."""

import click

from compounded.store.core.errors import Refusal

from .. import kit
from ..app import App


@kit.command("mcp")
@click.option("--limit", type=click.IntRange(1), help="How many records a list has, unless the call says.")
def mcp(app: App, limit: int | None) -> None:
    """Serve memory to other agents over stdio."""
    try:
        from ..mcp import server
    except ImportError as error:
        raise Refusal("The MCP server needs the `mcp` extra.", 'in the clone, run `pip install ".[mcp]"`.') from error
    server.build(app.caller.session, limit).run()


COMMANDS = [mcp]
