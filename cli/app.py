"""One run of the command line: its global flags, its way to the store, and how it answers."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, Concatenate

import click

from compounded.hooks import hosts
from compounded.store.core import text
from compounded.store.core.caller import Caller
from compounded.store.core.config_format import Settings
from compounded.store.core.errors import NeedsConsent
from compounded.store.sessions import conversation
from compounded.store.workspace import Arguments, Reader, Value, Workspace, Writer

from . import terminal


class App:
    def __init__(self) -> None:
        self.host = hosts.current()
        shell, wait = self.host.shell(), os.environ.get("COMPOUNDED_WAIT", "")
        actor = os.environ.get("COMPOUNDED_ACTOR") or ("agent" if shell.inside else "user")
        patience = int(wait) if wait.isdecimal() else 60
        self.caller = Caller(actor, text.one_line(shell.session, 100), host=self.host.title, wait=patience)
        self.workspace = Workspace(followers=[hosts.follow_store], on_notice=self.tell)
        self.commits: list[str] = []
        self.notices: list[str] = []
        self.output = "text"
        self.quiet = os.environ.get("CLAUDE_MEMORY_SILENT", "").lower() in ("1", "true", "yes", "on")
        self.verbose = self.debug = self.force = self.yes = False

    def tell(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def stand_in(self, folder: str) -> None:
        """Act on the project in another folder than the current one."""
        self.caller = self.caller._replace(folder=folder)

    def read(
        self,
        work: Callable[Concatenate[Reader, Arguments], Value],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        return self.workspace.read(self.caller, work, *arguments, **options)

    def write(
        self,
        work: Callable[Concatenate[Writer, Arguments], Value],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        result = self.workspace.write(self.caller, work, *arguments, **options)
        self.commits += result.commits
        if result.commits and self.caller.actor == "agent" and self.caller.session:
            self.read(conversation.note_remembered, result.commits)
        return result.value

    @property
    def settings(self) -> Settings:
        return self.read(lambda reader: reader.settings)

    def show(self, data: Any, lines: Callable[[], terminal.Lines]) -> None:
        """The answer to a question: data for programs, or lines for people."""
        if self.output == "json":
            terminal.write(
                json.dumps(data, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None).translate(_ESCAPES)
            )
        elif self.output == "yaml":
            from compounded.store.core import loose_yaml

            terminal.write(loose_yaml.dump(data).removesuffix("\n"))
        else:
            terminal.page(lines())

    def done(self, data: Any, message: str = "") -> None:
        """The confirmation of a write. By default it repeats the subjects of the commits."""
        lines = [message] if message else self.commits or ["Nothing to change."]
        if self.caller.dry_run:
            lines = [f"Dry run, nothing was written: {line}" for line in lines]
            if self.output != "text":
                self.notices += lines
        silent = not self.caller.dry_run and (self.quiet or self.settings.silent_mode)
        self.show(data, lambda: [] if silent else list(lines))

    def agrees(self, question: str, default: bool = False) -> bool:
        """Asked only on a terminal. Anywhere else, --yes is the answer."""
        if self.yes or self.force:
            return True
        return terminal.is_interactive() and click.confirm(text.printable(question), default, err=True)

    def require_consent(self, warning: str) -> None:
        if not self.caller.dry_run and not self.agrees(f"{warning} Go ahead?"):
            raise NeedsConsent(warning)

    def with_consent(self, activity: str, work: Callable[[bool], Value]) -> Value:
        try:
            with terminal.progress(activity):
                return work(self.yes or self.force)
        except NeedsConsent as question:
            self.require_consent(question.cause)
        with terminal.progress(activity):
            return work(True)


# json.dumps leaves these as they are, and a terminal would act on them.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
