"""Giving things to the team."""

import click

from compounded.store.team import folder, team_sharing

from .. import kit
from ..app import App


@kit.command("share")
@click.argument("names", nargs=-1, required=True, metavar="NAME_OR_ID...", shell_complete=kit.completing("rule"))
def share(app: App, names: tuple[str, ...]) -> None:
    """Put rules, notes, decisions and skills into .compounded, for you to commit. `undo` takes that back."""
    written = app.write(team_sharing.share, names, app.force)
    lines = [*(f"Wrote {path}" for path in written), "Commit that to give it to your team."]
    if any(path.startswith(f"{folder.NAME}/notes/") for path in written):
        lines.append("A project's note has moved there from your store. `compounded undo` brings it back.")
    app.done(written, "\n".join(lines))


COMMANDS = [share]
