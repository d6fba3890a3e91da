"""OpenCode as a `Host`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..common.host import BaseHost

if TYPE_CHECKING:
    from ...protocol.host import Host


class OpenCode(BaseHost):
    name, title, skill_prefix = "opencode", "OpenCode", "/"
    skill_roots = (".agents", ".opencode", ".claude")
    session_variable = inside_variable = "COMPOUNDED_OPENCODE_SESSION"  # Our bridge sets it.
    route_variables = (
        *("OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG_DIR", "XDG_DATA_HOME", "HTTPS_PROXY"),
        *("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AWS_PROFILE", "AWS_REGION"),
    )

    def config_folder(self) -> str:
        return os.path.abspath(
            os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "opencode")
        )

    def own_command(self) -> str:
        return "compounded"  # The bridge puts it on the PATH.


HOST: Host = OpenCode()
