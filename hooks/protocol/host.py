"""What the handlers may ask of a host. `hosts.common.host.BaseHost` has a default for all that it can.

Hooks need these only as types, and do not import them.
"""

from collections.abc import Sequence
from typing import Protocol

from compounded.store.agents.protocol import Agent
from compounded.store.core.files import Json
from compounded.store.core.session_state import Login, SessionState
from compounded.store.skills.skill_row import SkillRow
from compounded.store.workspace import Check, Reader

from . import Abilities, Event, Reply, Shell


class Skills(Protocol):
    """How the host comes by the learned skills, and which text of each a session holds."""

    def refresh(self, reader: Reader) -> None:
        """Follow a change of the store."""

    def load(self, reader: Reader, event: Event, skills: list[SkillRow]) -> None:
        """At a start: bring the copies up to date, and note what the session will hold."""

    def learned_name(self, reader: Reader, event: Event) -> str:
        """The learned skill that a call will load, or "" if it is some other."""

    def loaded_another(self, transcript: str, offset: int, call: str) -> bool:
        """Whether a call turned out to load a skill of the same name that is not ours."""

    def check_loaded(self, reader: Reader, event: Event, state: SessionState, skill: SkillRow) -> None:
        """Refuse unless the text that the session holds is the live version."""

    def typed_text(self, reader: Reader, name: str) -> str:
        """A skill that a prompt names, or "" where the host loads it by itself."""


class Setup(Protocol):
    def install(self, reader: Reader) -> list[str]:
        """Returns the commands that are left for the person to run."""

    def uninstall(self, reader: Reader) -> None: ...

    def is_installed(self) -> bool:
        """Whether our plugin is there, and the host has been told to load it."""

    def state(self, reader: Reader) -> str:
        """`enabled`, or else what is wrong."""

    def checks(self) -> dict[str, Check]:
        """The problems of this host's set-up.

        `doctor` lists them, and `install` offers each fix that has a question.
        """


class Host(Agent, Protocol):
    """Each part is imported when it is first used, since a hook needs only one or two."""

    abilities: Abilities
    session_variable: str
    inside_variable: str  # Set in the agent's shell.
    command_prefix: str  # What the person types in a session before the name of one of our commands.
    skill_prefix: str  # And before the name of a learned skill.
    skill_namespace: str  # What the model sees before the name of a learned skill.
    bundled_namespace: str  # And before that of a bundled one.

    def plugin_folder(self) -> str: ...

    def is_present(self) -> bool:
        """Whether the person seems to use this agent."""

    def shell(self) -> Shell: ...

    def route(self) -> str:
        """A checksum of where this session's model calls go."""

    def login(self) -> Login:
        """How the session that runs this hook is logged in."""

    def read_event(self, name: str, payload: Json) -> Event | None:
        """None for an event that does not concern us."""

    def write_reply(self, event: Event, reply: Reply, notices: Sequence[str]) -> str: ...

    def refresh_plugin(self, reader: Reader) -> None:
        """Write the plugin again if this package was upgraded since."""

    def own_command(self) -> str:
        """How the agent's shell names our command."""

    @property
    def skills(self) -> Skills: ...

    @property
    def setup(self) -> Setup: ...
