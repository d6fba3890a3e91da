"""The built-in editor: prompt_toolkit's vi mode with a command line and a status bar."""

import os
from collections.abc import Callable

from prompt_toolkit import Application
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.filters import has_focus, vi_navigation_mode
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.key_binding.vi_state import InputMode
from prompt_toolkit.layout import AnyContainer, ConditionalContainer, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.widgets import TextArea

from compounded.store.core import text
from compounded.store.core.errors import Refusal

_KEYS = "i insert  Esc normal  u undo  :w save  :wq save and quit  :q quit  :q! discard"


def colour_depth() -> ColorDepth | None:
    return ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None


class _Editor:
    def __init__(
        self, name: str, content: str, save: Callable[[str], str], keep: Callable[[str], str], limit: int
    ) -> None:
        self.name, self.save, self.keep, self.limit = name, save, keep, limit
        self.saved, self.message = content.removesuffix("\n"), _KEYS
        self.body = TextArea(self.saved, wrap_lines=True)
        self.line = TextArea(
            prompt=":", multiline=False, accept_handler=lambda buffer: self._command(buffer.text.strip())
        )
        hint = Window(FormattedTextControl(lambda: self.message), dont_extend_height=True, wrap_lines=True)
        rows: list[AnyContainer] = [
            self.body,
            Window(FormattedTextControl(self._status), height=1, style="reverse"),
            ConditionalContainer(self.line, has_focus(self.line)),
            ConditionalContainer(hint, ~has_focus(self.line)),
        ]
        self.app: Application[None] = Application(
            Layout(HSplit(rows)),
            key_bindings=self._keys(),
            editing_mode=EditingMode.VI,
            full_screen=True,
            color_depth=colour_depth(),
        )
        self.app.ttimeoutlen = self.app.timeoutlen = 0.05

    def _status(self) -> str:
        inserting = self.app.vi_state.input_mode != InputMode.NAVIGATION and self.app.layout.has_focus(self.body)
        size, place = len(self.body.text.strip()), self.body.document
        count = f"  {size}/{self.limit} characters" if self.limit else ""
        if self.limit and size > self.limit:
            count += ", over the limit"
        name = text.one_line(self.name, 28) + (" [+]" if self.body.text != self.saved else "")
        cursor = f"{place.cursor_position_row + 1}:{place.cursor_position_col + 1}"
        return f" {'INSERT' if inserting else 'NORMAL'}  {name}  {cursor}{count}"

    def to_body(self) -> None:
        self.app.layout.focus(self.body)
        self.app.vi_state.input_mode = InputMode.NAVIGATION

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add(":", filter=vi_navigation_mode & has_focus(self.body))
        def _(event: KeyPressEvent) -> None:
            self.line.text = ""
            event.app.layout.focus(self.line)
            event.app.vi_state.input_mode = InputMode.INSERT

        @keys.add("escape", filter=has_focus(self.line), eager=True)
        @keys.add("c-c")
        def _(_: KeyPressEvent) -> None:
            self.to_body()

        return keys

    def _write(self) -> bool:
        if self.body.text != self.saved:
            content = self.body.text + ("\n" if self.body.text else "")
            try:
                self.saved = self.save(content).removesuffix("\n")
            except Refusal as refusal:
                self.message = text.one_line(f"Not saved. {refusal.cause} A copy is in {self.keep(content)}")
                return False
            if self.body.text != self.saved:
                cursor, self.body.text = self.body.buffer.cursor_position, self.saved
                self.body.buffer.cursor_position = cursor
        self.message = "Saved."
        return True

    def _command(self, command: str) -> bool:
        self.to_body()
        if command == "q" and self.body.text != self.saved:
            self.message = "There are unsaved changes. :wq saves them, and :q! discards them."
        elif command in ("q", "q!") or (command in ("wq", "x") and self._write()):
            self.app.exit()
        elif command == "w":
            self._write()
        elif command.isdecimal():
            self.body.buffer.cursor_position = self.body.document.translate_row_col_to_index(
                max(int(command) - 1, 0), 0
            )
        elif command not in ("wq", "x"):
            self.message = f"There is no command :{text.one_line(command, 20)}. {_KEYS}" if command else _KEYS
        return False


def run(name: str, content: str, save: Callable[[str], str], keep: Callable[[str], str], limit: int = 0) -> None:
    editor = _Editor(name, content, save, keep, limit)
    editor.app.run(pre_run=editor.to_body)
