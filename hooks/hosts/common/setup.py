"""Installing into a plain host: a folder of our own, and whatever the host needs in order to find it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from compounded.store import VERSION
from compounded.store.core import files, system
from compounded.store.core.diagnosis import Problem

from ... import workers
from ...skill_plugin import bundled
from . import launcher
from .skills import TypedSkills

if TYPE_CHECKING:
    from compounded.store.core.files import Json
    from compounded.store.workspace import Check, Reader

    from .places import Places

LIST_LIMIT = "50"


class BaseSetup:
    """A host gives `own_files`, and may change the person's config in `register` and `unregister`."""

    oldest_client = "0.0.0"

    def __init__(self, host: Places) -> None:
        self.host, self.root = host, host.plugin_folder()

    def own_files(self) -> dict[str, bytes]:
        """The files that we write for this host, by their paths from the plugin's folder."""
        raise NotImplementedError

    def register(self) -> None:
        pass

    def unregister(self) -> None:
        pass

    def offer_to_type(self, names: list[str]) -> None:
        """Have the host complete the names of the skills that it does not list."""

    def problems(self) -> Iterator[Problem]:
        return iter(())

    def client_problems(self) -> Iterator[Problem]:
        """What only the client itself can tell. That takes too long for `status`."""
        return iter(())

    def has_traces(self) -> bool:
        """Whether there is anything of ours to check or to uninstall."""
        return os.path.isdir(self.root)

    def hook_command(self) -> list[str]:
        return launcher.in_shell(f"{self.root}/hooks/client.sh", "any")

    def mcp_command(self) -> list[str]:
        """Empty without the `mcp` extra."""
        has_extra = any(os.path.isdir(f"{folder}/mcp") for folder in system.package_folders())
        return [f"{self.root}/bin/compounded", "mcp", "--limit", LIST_LIMIT] if has_extra else []

    def _contents(self, store: str) -> dict[str, bytes]:
        skills = {
            f"bundled/compounded-{name}/SKILL.md": bundled.main_file(name)
            .replace(b"name: ", b"name: compounded-", 1)
            .replace(b"compounded:", b"compounded-")
            for name in bundled.NAMES
        }
        return {**launcher.contents(store, self.host.name), **skills, **self.own_files()}

    def _installation(self, store: str) -> Json:
        return {"version": VERSION, "python": sys.executable, "package": files.stamp(__file__), "store": store}

    def _write(self, reader: Reader) -> None:
        launcher.write(self.root, self._contents(reader.root))
        files.save(f"{self.root}/installed.json", self._installation(reader.root))
        TypedSkills(self.host, self.offer_to_type).show(reader, reader.skills())

    def refresh(self, reader: Reader) -> None:
        """Write our own files again, if the package that wrote them has been upgraded."""
        written, wanted = files.load(f"{self.root}/installed.json"), self._installation(reader.root)
        if written != wanted and all(written.get(key) == wanted[key] for key in ("python", "store")):
            self._write(reader)

    def install(self, reader: Reader) -> list[str]:
        self.register()
        self._write(reader)
        return []

    def _obstacles(self, reader: Reader) -> Iterator[Problem]:
        """Why the hooks do not run as they should."""
        from . import clients

        yield from clients.too_old(reader, self.host.name, self.host.title, self.oldest_client)
        yield from self.problems()
        written = files.load(f"{self.root}/installed.json")
        if os.path.isdir(self.root) and not os.path.exists(written.get("python", "")):
            cause = f"The Python that our hooks in {self.host.title} were installed with is gone."
            yield Problem(cause, f"run `compounded install --host {self.host.name}`.", lambda: self.install(reader))

    def uninstall(self, reader: Reader) -> None:
        import shutil

        if not self.has_traces():
            return
        self.unregister()
        TypedSkills(self.host, self.offer_to_type).show(reader, [], with_bundled=False)
        for path in [os.path.normpath(f"{self.root}/{path}") for path in self.own_files()]:
            files.remove(path)
            with suppress(OSError):
                os.rmdir(os.path.dirname(path))
        shutil.rmtree(self.root, ignore_errors=True)
        for folder in (self.host.listed_skills_folder(), os.path.dirname(self.root)):
            with suppress(OSError):  # Unless it holds something of the person's.
                os.rmdir(folder)

    def is_installed(self) -> bool:
        return os.path.isdir(self.root)

    def state(self, reader: Reader) -> str:
        if not self.has_traces():
            return f"not installed: run `compounded install --host {self.host.name}`"
        return next((problem.in_words() for problem in self._obstacles(reader)), "enabled")

    def _check(self, reader: Reader) -> Iterator[Problem]:
        wanted = self._contents(reader.root) if self.is_installed() else {}
        if any(files.read(f"{self.root}/{path}") != data for path, data in wanted.items()):
            yield Problem(
                f"Our files for {self.host.title} are damaged or out of date.", fix=lambda: self._write(reader)
            )
        if not system.which(self.host.name):
            yield Problem(
                f"The {self.host.name} client is not on the PATH.", "lessons from it need that.", serious=False
            )
        yield from workers.problems(self.root)
        yield from (found := list(self._obstacles(reader)))
        if not any(problem.serious for problem in found):
            yield from (problem for problem in self.client_problems() if problem not in found)

    def checks(self) -> dict[str, Check]:
        return {self.host.name: self._check} if self.has_traces() else {}
