"""The memory screen: tabs, a list, the detail of the chosen line, and the keys that apply."""

import textwrap
from collections.abc import Callable
from functools import partial

from prompt_toolkit import Application
from prompt_toolkit.data_structures import Point
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import (
    AnyContainer,
    ConditionalContainer,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.widgets import HorizontalLine, TextArea

from compounded.store.core import text
from compounded.store.core.errors import Refusal

from ..app import App
from . import tabs, vi

_PATCH_STYLES = {"+": "ansigreen", "-": "ansired", "@": "ansicyan"}
_PAGE = 8


class Screen:
    def __init__(self, app: App) -> None:
        self.app, self.tab, self.at, self.scrolled, self.message = app, "Now", 0, 0, ""
        self.items: list[tabs.Item] = []
        self.detail: list[str] = []
        self.asking: tabs.Action | None = None
        self.query = TextArea(prompt="Search: ", multiline=False)
        self.query.buffer.on_text_changed += lambda _: self.switch("Notes")
        control = FormattedTextControl(
            self._list, focusable=True, show_cursor=False, get_cursor_position=lambda: Point(0, self.at)
        )
        self.listing = Window(control, height=lambda: Dimension.exact(min(max(len(self.items), 1), self._list_rows())))
        rows: list[AnyContainer] = [
            Window(FormattedTextControl(self._tabs), height=1),
            HorizontalLine(),
            ConditionalContainer(self.query, Condition(lambda: self.tab == "Notes")),
            self.listing,
            HorizontalLine(),
            Window(FormattedTextControl(self._detail), wrap_lines=True, height=Dimension(weight=1, preferred=0)),
            Window(FormattedTextControl(lambda: self.message), dont_extend_height=True, wrap_lines=True, style="bold"),
            Window(FormattedTextControl(self._keys_shown), height=1, style="reverse"),
        ]
        self.display: Application[tabs.Action | None] = Application(
            Layout(HSplit(rows), self.listing),
            key_bindings=self._keys(),
            full_screen=True,
            color_depth=vi.colour_depth(),
        )
        self.display.ttimeoutlen = 0.05

    def _list_rows(self) -> int:
        return max(self.display.output.get_size().rows // 3, 5)

    def _tabs(self) -> StyleAndTextTuples:
        names = [
            ("reverse bold" if name == self.tab else "", f" {number} {name} ") for number, name in enumerate(tabs.TABS)
        ]
        return [("bold", "compounded memory  "), *names]

    def _list(self) -> StyleAndTextTuples:
        lines: StyleAndTextTuples = [
            (
                "reverse" if at == self.at else "",
                f"{'>' if at == self.at else ' '} {text.printable(item.label[:200]).splitlines()[0]} \n",
            )
            for at, item in enumerate(self.items)
        ]
        return lines or [("", "  Nothing here.")]

    def _detail(self) -> StyleAndTextTuples:
        is_patch = any(line.startswith("@@") for line in self.detail[:40])
        width = self.display.output.get_size().columns - 1
        return [
            (_PATCH_STYLES.get(line[:1], "") if is_patch else "", f"{textwrap.fill(line[:2000], width)}\n")
            for line in self.detail[self.scrolled :][:200]
        ]

    def _actions(self) -> dict[str, tabs.Action]:
        return self.items[self.at].actions if self.items else {}

    def _keys_shown(self) -> str:
        if self.display.layout.has_focus(self.query):
            return " Type to search  Enter back to the list"
        own = [f"{key.replace('enter', 'Enter')} {action.label}" for key, action in self._actions().items()]
        return " " + "  ".join([*own, "↑↓ Tab PgDn move", *(["/ search"] if len(own) < 4 else []), "q quit"])

    def attempt(self, work: Callable[[], object]) -> None:
        """Run something, and show what it committed or why it was refused."""
        self.app.commits, self.app.notices = [], []
        try:
            work()
            self.message = text.one_line(" ".join([*self.app.commits[-1:], *self.app.notices]), 200)
        except Refusal as refusal:
            self.message = text.one_line(f"{refusal.cause} {refusal.hint}", 300)

    def load(self) -> None:
        self.items = tabs.TABS[self.tab](self.app, self.query.text)
        self.move(0)

    def switch(self, tab: str) -> None:
        self.tab, self.at, self.message = tab, 0, ""
        self.load()

    def move(self, by: int) -> None:
        self.at, self.scrolled = max(0, min(self.at + by, len(self.items) - 1)), 0
        self.detail = text.printable(self.items[self.at].detail()).expandtabs(4).splitlines() if self.items else []

    def scroll(self, by: int) -> None:
        self.scrolled = max(0, min(self.scrolled + by, len(self.detail) - 1))

    def act(self, key: str) -> None:
        confirmed, self.asking = self.asking, None
        action = (confirmed if key == "y" else None) if confirmed else self._actions().get(key)
        self.message = ""
        if action and action.confirm and not confirmed:
            self.asking, self.message = action, f"Press y to {action.label} this, or any other key to leave it."
        elif action and action.needs_terminal:
            self.display.exit(result=action)
        elif action:
            self.attempt(action.run)
            self.load()

    def _search(self) -> None:
        self.switch("Notes")
        self.display.layout.focus(self.query)

    def _keys(self) -> KeyBindings:
        names = list(tabs.TABS)
        moves: dict[tuple[str, ...], Callable[[], object]] = {
            ("q", "c-c"): lambda: self.display.exit(result=None),
            ("down", "j"): partial(self.move, 1),
            ("up", "k"): partial(self.move, -1),
            ("pagedown", "space"): partial(self.scroll, _PAGE),
            ("pageup", "b"): partial(self.scroll, -_PAGE),
            ("tab", "right"): lambda: self.switch(names[(names.index(self.tab) + 1) % len(names)]),
            ("s-tab", "left"): lambda: self.switch(names[names.index(self.tab) - 1]),
            ("/",): self._search,
            ("enter",): partial(self.act, "enter"),
            **{(str(number),): partial(self.switch, name) for number, name in enumerate(names)},
        }
        keys, browsing = KeyBindings(), has_focus(self.listing) & Condition(lambda: self.asking is None)

        def press(work: Callable[[], object], _: KeyPressEvent) -> None:
            work()

        for spellings, work in moves.items():
            for key in spellings:
                keys.add(key, filter=browsing)(partial(press, work))
        keys.add("<any>", filter=has_focus(self.listing))(lambda event: self.act(event.data))
        for key in ("enter", "escape", "down", "c-c"):
            keys.add(key, filter=has_focus(self.query), eager=True)(lambda event: event.app.layout.focus(self.listing))
        return keys


def run(app: App) -> None:
    screen = Screen(app)
    screen.load()
    if not screen.items:
        screen.switch("Layers")
    while action := screen.display.run():  # An editor needs the terminal to itself.
        screen.attempt(action.run)
        screen.load()
    app.notices.clear()
