"""Editing a file: in the person's editor or the built-in one, never over another's change, and never losing text."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable

import click

from compounded.store.core import config, files, layout, local_state, text
from compounded.store.core.errors import Refusal
from compounded.store.git import editor_saves
from compounded.store.sync import text_merge

from .. import terminal
from ..app import App

Save = Callable[[str], str]  # Saves a text and returns what is now stored, or raises Refusal.


def _external_editor(app: App) -> str:
    choice = app.settings.editor
    if choice == "auto":
        return os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""
    if choice == "builtin":
        return ""
    app.read(lambda reader: config.check_confirmed(reader.store, "editor", choice))
    return choice


def _keep(app: App, name: str, data: bytes) -> str:
    path = app.read(local_state.new_draft, name)
    files.write(path, data, 0o600)
    return path


def _run_external(app: App, command: str, name: str, content: str, save: Save) -> None:
    with tempfile.TemporaryDirectory() as folder:
        draft = os.path.join(folder, name)
        files.write(draft, text.encode(content), 0o600)
        while True:
            failed = subprocess.run(["sh", "-c", f"{command} {shlex.quote(draft)}"]).returncode
            edited = files.read(draft) or b""
            try:
                if failed:
                    raise Refusal(f"The editor ({command}) exited with code {failed}.", "check $VISUAL and $EDITOR.")
                save(text.decode(edited, name))
                return
            except Refusal as refusal:
                if edited == text.encode(content):
                    raise
                kept = _keep(app, name, edited)
                if failed or not (
                    terminal.is_interactive() and click.confirm(f"{text.printable(refusal.cause)} Edit it again?", True)
                ):
                    raise Refusal(refusal.cause, f"your text is kept in {kept}.") from refusal
                files.remove(kept)


def edit_text(app: App, path: str, start: str, save: Save, limit: int = 0) -> None:
    name = os.path.basename(path)
    if command := _external_editor(app):
        _run_external(app, command, name, start, save)
    elif terminal.is_interactive() and sys.stdout.isatty():
        from . import vi

        vi.run(name, start, save, lambda content: _keep(app, name, text.encode(content)), limit)
    else:
        hint = "set $EDITOR." if path == name else f"set $EDITOR, or edit {path} directly."
        raise Refusal("Editing needs a terminal.", hint)


def _edit(app: App, path: str, write: Callable[[bytes | None, str], None], limit: int = 0) -> bool:
    """`write` gets the bytes that it must still find in the file, and the new text."""
    start = last = text.decode(files.read(path) or b"", path)

    def save(content: str) -> str:
        nonlocal last
        if content != last:
            found = files.read(path)
            content, clashes = text_merge.merge(last, content, text.decode(found or b"", path))
            if clashes or (found is None and last):
                raise Refusal(f"Someone else changed {os.path.basename(path)} meanwhile, in the same place.")
            write(found, content)
            last = content
        return content

    edit_text(app, path, start, save, limit)
    return last != start


def edit_stored(app: App, relative: str) -> bool:
    """Edit a file of the store. Each save is one commit."""
    limit = app.settings.memory_user_char_limit if relative == layout.USER else 0
    return _edit(
        app,
        os.path.join(app.workspace.root, relative),
        lambda found, content: app.write(editor_saves.save_edit, relative, found, content),
        limit,
    )


def edit_own(app: App, path: str) -> bool:
    """Edit one of the person's files outside the store, keeping its line ends."""

    def write(found: bytes | None, content: str) -> None:
        try:
            files.rewrite(path, text.encode(content.replace("\n", "\r\n") if b"\r\n" in (found or b"") else content))
        except OSError as error:
            raise Refusal(f"{path} cannot be written: {error.strerror}.") from error

    return _edit(app, path, write)
