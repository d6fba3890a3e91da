"""The base of a host that cannot ask the person, and whose skills we hide and load ourselves."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from compounded.hooks.hosts.common.fields import OUR_WORDS
from compounded.hooks.hosts.common.places import Places
from compounded.hooks.protocol import Abilities, Event, Reply, Shell
from compounded.store.base import system

if TYPE_CHECKING:
    from compounded.hooks.hosts.common.logs import Log
    from compounded.hooks.hosts.common.setup import Setup
    from compounded.hooks.protocol.host import Model, Native, Skills
    from compounded.store.base.files import Json
    from compounded.store.service.workspace import Reader


class PlainHost(Places):
    """An adapter gives its `Places`, and has the modules `payloads`, `log`, `model` and `setup` beside it."""

    abilities = Abilities(ask=False, hide_skills=True, context_before_tool=False)

    def _part(self, module: str, name: str) -> Any:
        return getattr(__import__(f"compounded.hooks.hosts.{self.name}.{module}", fromlist=[name]), name)

    def shell(self) -> Shell:
        return Shell(os.environ.get(self.session_variable, ""), bool(os.environ.get(self.inside_variable)))

    def program(self) -> str:
        import shlex

        return "compounded" if system.which("compounded") else shlex.quote(f"{self.plugin_folder()}/bin/compounded")

    def briefing(self) -> str:
        return (
            "<compounded-saving>\nTo save a lasting preference, decision, task or fact, read the skill "
            f"compounded-remember. The command is: {self.program()}\n</compounded-saving>"
        )

    def route(self) -> str:
        return f"{zlib.crc32(ascii([os.environ.get(name) for name in self.route_variables]).encode()):x}"

    def read_event(self, name: str, payload: Json) -> Event | None:
        event: Event | None = self._part("payloads", "read")(self, payload)
        return event

    def write_reply(self, event: Event, reply: Reply, notices: Sequence[str]) -> str:
        import json

        if event.moment == "stop" and (words := reply.reason or reply.context):
            reply = Reply(decision="deny", reason=OUR_WORDS + words)
        output = self._part("payloads", "output")(event, reply)
        if notices:
            from compounded.store.model import framing

            output["systemMessage"] = framing.for_the_person(notices)
        return json.dumps(output, ensure_ascii=False) if output else ""

    def command(self, name: str) -> str:
        return f"compounded {name}"

    def skill_label(self, name: str) -> str:
        return name

    def skill_command(self, name: str) -> str:
        return self.skill_prefix + name

    def await_packages(self) -> None:
        """Ours are installed before this host hears of us."""

    def refresh_plugin(self, reader: Reader) -> None:
        self.setup.refresh(reader)

    @property
    def transcripts(self) -> Log:
        log: Log = self._part("log", "Sessions")(self)
        return log

    @property
    def past(self) -> Log:
        return self.transcripts

    @property
    def skills(self) -> Skills:
        from compounded.hooks.hosts.common.skills import TypedSkills

        return TypedSkills(self, lambda names: self.setup.offer_to_type(names))

    @property
    def native(self) -> Native:
        from compounded.hooks.hosts.common.native import OwnFiles

        return OwnFiles(self)

    @property
    def model(self) -> Model:
        model: Model = self._part("model", "SideCall")(self)
        return model

    @property
    def setup(self) -> Setup:
        setup: Setup = self._part("setup", "Installer")(self)
        return setup
