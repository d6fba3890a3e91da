"""Checking and repairing."""

import os

import click

from compounded.hooks import hosts
from compounded.hooks.protocol.host import Host
from compounded.store import health
from compounded.store.core.errors import Refusal

from .. import kit, terminal
from ..app import App


def _in_use(app: App) -> list[Host]:
    """Claude Code has checks even where we are not installed. Another host has them only where we are, or were."""
    default, *others = hosts.every()
    return hosts.every() if default is app.host or os.path.isdir(default.plugin_folder()) else others


@kit.command("doctor")
@click.option("--fix", is_flag=True, help="Repair what is safe to repair. Damaged files are set aside, never deleted.")
def doctor(app: App, fix: bool) -> None:
    """Check the store and the plugin, and say what to do."""
    with terminal.progress("Checking"):
        rows = app.write(
            health.examine, fix, {name: check for host in _in_use(app) for name, check in host.setup.checks().items()}
        )
    errors = [row for row in rows if row["status"] == "error"]
    app.notices = [notice for notice in app.notices if not any(notice.startswith(row["detail"]) for row in errors)]
    lines: list[str | terminal.Styled] = []
    for row in rows:
        line = f"{row['status']:8}{row['check']}" + (f": {row['detail']}" if row["detail"] else "")
        lines.append(terminal.Styled(line, terminal.COLOURS[row["status"]]))
        if row["hint"]:
            lines.append(f"        Hint: {row['hint']}")
    app.show(rows, lambda: lines)
    if errors:
        raise Refusal(errors[0]["detail"], errors[0]["hint"])


COMMANDS = [doctor]
