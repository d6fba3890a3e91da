"""Starting the MCP server."""

from compounded.cli import kit
from compounded.cli.app import App
from compounded.store.base.errors import Refusal


@kit.command("mcp")
def mcp(app: App) -> None:
    """Serve memory to other agents over stdio."""
    try:
        from compounded.cli.mcp import server
    except ImportError as error:
        raise Refusal("The MCP server needs the `mcp` extra.", 'in the clone, run `pip install ".[mcp]"`.') from error
    server.build(app.caller.session).run()


COMMANDS = [mcp]
