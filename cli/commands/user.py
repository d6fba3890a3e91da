"""USER.md: the preferences that every session gets."""

import click

from compounded.store.core import layout
from compounded.store.core.files import Json
from compounded.store.notes import user
from compounded.store.notes.preferences import Preferences
from compounded.store.workspace import Reader

from .. import kit
from ..app import App

group = kit.Group("user", help="Read and change USER.md, which every session gets.")


def _preferences(found: Preferences) -> Json:
    return {"text": found.text, "characters": len(found.text), "limit": found.limit, "truncated": found.overflows}


@group.command("show")
def show_user(app: App) -> None:
    """Print USER.md."""
    found = app.read(user.preferences)
    if found.overflows:
        app.tell(f"Sessions get only the first {found.limit} of its {len(found.text)} characters.")
    app.show(_preferences(found), lambda: [found.text or 'USER.md is empty. Try: compounded user add "I prefer pnpm"'])


@group.command("add")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def add_user(app: App, words: tuple[str, ...]) -> None:
    """Add a line to USER.md. One from the agent waits in `review`, unless you asked for it in that turn."""
    from compounded.store.notes import agents_preferences

    found = app.write(agents_preferences.add, " ".join(words))
    app.done(_preferences(found), "" if app.commits else "USER.md is as it was.")


@group.command("remove")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def remove_user(app: App, words: tuple[str, ...]) -> None:
    """Remove the line of USER.md that holds this text. `undo` brings it back."""
    app.done(_preferences(app.write(user.remove_preference, " ".join(words))))


@group.command("edit")
def edit_user(app: App) -> None:
    """Open USER.md in the editor."""
    from ..screen import editing

    app.read(Reader.refresh)
    app.done({"changed": editing.edit_stored(app, layout.USER)})


COMMANDS = [group]
