"""The base of every adapter. Its defaults are for a host that cannot ask the person, and has no hidden skills."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from compounded.store.core import files, system

from ...protocol import Abilities, Event, Reply, Shell
from .fields import OUR_WORDS
from .places import Places

if TYPE_CHECKING:
    from compounded.store.agents.protocol import HostFiles, Log, Model
    from compounded.store.core.files import Json
    from compounded.store.core.session_state import Login
    from compounded.store.workspace import Reader

    from ...protocol.host import Setup, Skills
    from .client_launch import ClientLaunch
    from .setup import BaseSetup

_NO_LOGIN = ("_HOME", "_PROXY")  # Of the variables that choose a route, those that do not choose the account.


class BaseHost(Places):
    """An adapter gives its `Places`, and has the modules `payloads`, `log`, `model` and `setup` beside it."""

    abilities = Abilities(ask=False, hide_skills=True, context_before_tool=False, describes_skills=False)

    @property
    def package(self) -> str:
        return self.name.replace("-", "_")

    def has_client(self) -> bool:
        return bool(system.which(self.program))

    def is_present(self) -> bool:
        return self.has_client() or bool(files.names(self.config_folder()))

    def _part(self, module: str, name: str) -> Any:
        return getattr(__import__(f"compounded.hooks.hosts.{self.package}.{module}", fromlist=[name]), name)

    def shell(self) -> Shell:
        return Shell(os.environ.get(self.session_variable, ""), bool(os.environ.get(self.inside_variable)))

    def own_command(self) -> str:
        import shlex

        return "compounded" if system.which("compounded") else shlex.quote(f"{self.plugin_folder()}/bin/compounded")

    def is_installed(self) -> bool:
        return self.setup.is_installed()

    def route(self) -> str:
        values = [os.environ.get(name) for name in self.route_variables]
        return f"{self.account()}-{zlib.crc32(ascii(values).encode()):x}"

    def account(self) -> str:
        """The client's .env files do not count: a hook has their values, and a call from a terminal loads them too."""
        home = self.config_folder()
        places = [home, os.path.dirname(home), *files.ancestors(os.getcwd())]
        paths = [f"{place}/{name}" for place in places for name in (".env", f"{os.path.basename(home)}/.env")]
        from_files = b"".join(files.read(path) or b"" for path in paths if os.path.isfile(path))
        names = [name for name in self.login_variables() if not name.endswith(_NO_LOGIN)]
        values = [(name, os.environ[name]) for name in names if os.fsencode(os.environ.get(name, "")) not in from_files]
        return f"{zlib.crc32(ascii(values).encode()):x}"

    def login_variables(self) -> list[str]:
        return list(self.route_variables)

    def login(self) -> Login:
        """A hook is the client's own child. One that some other program runs has no client to look at."""
        from . import client_launch

        if not any(
            self.program in os.path.basename(word) for word in client_launch.arguments_of(system.client_process())[:4]
        ):
            return {"hidden": [], "account": self.account()}
        launch = client_launch.of(system.client_process())
        return {"hidden": self.hidden_login(launch) if launch else [client_launch.UNKNOWN], "account": self.account()}

    def hidden_login(self, launch: ClientLaunch) -> list[str]:
        """The variables and options that give a session a log-in which a background call cannot have."""
        return launch.hidden_from_hooks("|".join(self.route_variables))

    def read_event(self, name: str, payload: Json) -> Event | None:
        event: Event | None = self._part("payloads", "read")(self, payload)
        return event

    def write_reply(self, event: Event, reply: Reply, notices: Sequence[str]) -> str:
        import json

        if event.moment == "stop" and (words := reply.reason or reply.context):
            reply = Reply(decision="deny", reason=OUR_WORDS + words)
        output = self._part("payloads", "output")(event, reply)
        if notices:
            from compounded.store.core import framing

            output["systemMessage"] = framing.for_the_person(notices)
        return json.dumps(output, ensure_ascii=False) if output else ""

    def refresh_plugin(self, reader: Reader) -> None:
        self._installer().refresh(reader)

    @property
    def log(self) -> Log:
        log: Log = self._part("log", "Sessions")(self)
        return log

    @property
    def skills(self) -> Skills:
        from .skills import TypedSkills

        return TypedSkills(self, lambda names: self._installer().offer_to_type(names))

    @property
    def native(self) -> HostFiles:
        from .native import OwnFiles

        return OwnFiles(self)

    @property
    def model(self) -> Model:
        model: Model = self._part("model", "SideCall")(self)
        return model

    def _installer(self) -> BaseSetup:
        installer: BaseSetup = self._part("setup", "Installer")(self)
        return installer

    @property
    def setup(self) -> Setup:
        return self._installer()
