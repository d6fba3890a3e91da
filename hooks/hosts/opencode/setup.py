"""Installing into OpenCode: one JavaScript file among its plugins. Its config is changed only in memory."""

import json
import os

from compounded.store.core import files

from ..common import setup


class Installer(setup.BaseSetup):
    def own_files(self) -> dict[str, bytes]:
        bridge = files.read(os.path.join(os.path.dirname(__file__), "assets/bridge.js")) or b""
        settings = {"root": self.root, "hook": self.hook_command(), "mcp": self.mcp_command()}
        return {"../plugins/compounded.js": bridge.replace(b"SETTINGS", json.dumps(settings).encode())}

    def offer_to_type(self, names: list[str]) -> None:
        if files.load(path := f"{self.root}/typed.json").get("names") != names:
            files.save(path, {"names": names})
