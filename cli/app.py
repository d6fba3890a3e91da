"""One run of the command line: its global flags, its store, and how it answers."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from compounded.cli import terminal
from compounded.store.base import text
from compounded.store.base.errors import NeedsConsent
from compounded.store.repo import config
from compounded.store.repo.store import Store

Result = TypeVar("Result")


class App:
    def __init__(self) -> None:
        actor = os.environ.get("COMPOUNDED_ACTOR") or ("agent" if os.environ.get("CLAUDECODE") else "user")
        wait = os.environ.get("COMPOUNDED_WAIT", "")
        session = text.one_line(os.environ.get("CLAUDE_CODE_SESSION_ID", ""), 100)
        self.store = Store(actor=actor, session=session, wait=int(wait) if wait.isdecimal() else 60)
        self.output = "text"
        self.quiet = os.environ.get("CLAUDE_MEMORY_SILENT", "").lower() in ("1", "true", "yes", "on")
        self.verbose = self.debug = self.force = self.yes = False

    def show(self, data: Any, lines: Callable[[], terminal.Lines]) -> None:
        """The answer to a question: data for programs, or lines for people."""
        if self.output == "json":
            terminal.write(
                json.dumps(data, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None).translate(_ESCAPES)
            )
        elif self.output == "yaml":
            from compounded.store.interop.cmem_export import to_yaml

            terminal.write(to_yaml(data).removesuffix("\n"))
        else:
            terminal.page(lines())

    def done(self, data: Any, message: str = "") -> None:
        """The confirmation of a write. By default it repeats the subjects of the commits."""
        lines = [message] if message else self.store.subjects or ["Nothing to change."]
        if self.store.dry_run:
            lines = [f"Dry run, nothing was written: {line}" for line in lines]
            self.store.notices += lines * (self.output != "text")
        silent = not self.store.dry_run and (self.quiet or config.load(self.store).silent_mode)
        self.show(data, lambda: [] if silent else list(lines))

    def agrees(self, question: str) -> bool:
        """Asked only on a terminal. Anywhere else, --yes is the answer."""
        if self.yes or self.force:
            return True
        return terminal.is_interactive() and click.confirm(text.printable(question), err=True)

    def require_consent(self, warning: str) -> None:
        if not self.store.dry_run and not self.agrees(f"{warning} Go ahead?"):
            raise NeedsConsent(warning)

    def with_consent(self, activity: str, work: Callable[[bool], Result]) -> Result:
        try:
            with terminal.progress(activity):
                return work(self.yes or self.force)
        except NeedsConsent as question:
            self.require_consent(question.cause)
        with terminal.progress(activity):
            return work(True)


# json.dumps leaves these as they are, and a terminal would act on them.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
