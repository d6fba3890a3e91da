"""What a host is called, and where it keeps things."""

import os


class Places:
    name: str
    title: str
    session_variable: str
    inside_variable: str  # Set in the agent's shell.
    route_variables: tuple[str, ...]
    skill_prefix: str  # What the person types before a skill's name.
    command_prefix = "compounded "
    skill_namespace, bundled_namespace = "", "compounded-"
    skill_roots: tuple[str, ...] = ()  # The folders, at home or in a project, whose `skills` it loads.
    instruction_name = "AGENTS.md"

    @property
    def program(self) -> str:
        """The name of its client."""
        return self.name

    def config_folder(self) -> str:
        raise NotImplementedError

    def plugin_folder(self) -> str:
        return os.path.join(self.config_folder(), "compounded")

    def listed_skills_folder(self) -> str:
        """Where the model finds skills."""
        return os.path.join(self.plugin_folder(), "skills")
