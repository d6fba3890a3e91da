"""The `learned` plugin: a generated copy of the active skills, which is all that the host can see of them."""

from __future__ import annotations

import os
import zlib
from typing import TYPE_CHECKING

from compounded.hooks.hosts.claude_code.names import MARKETPLACE, plugin_root
from compounded.store.base import clock, files, system
from compounded.store.model.tiers import ACTIVE, Tier

if TYPE_CHECKING:
    from compounded.store.base.files import Json
    from compounded.store.model.skill_row import SkillRow
    from compounded.store.service.workspace import Reader


def folder(name: str = "") -> str:
    return os.path.join(plugin_root(), "learned", "skills", name).rstrip("/")


def manifest() -> dict[str, Json]:
    return files.load(os.path.join(plugin_root(), "view.json"))


def fingerprint(copy: str) -> int:
    """Changes when anything touches a skill's copy. Python's own caches beside a script do not count."""
    stamps = [stamp for stamp in files.stamps(copy) if "/__pycache__/" not in stamp and "/.DS_Store:" not in stamp]
    return zlib.crc32(os.fsencode("\n".join(sorted(stamps))))


def _wanted(skills: list[SkillRow]) -> dict[str, Json]:
    return {
        skill.name: {"version": skill.version, "hidden": skill.tier is Tier.VERIFIED, "approved": skill.approved}
        for skill in skills
        if skill.tier in ACTIVE
    }


def _outdated(wanted: dict[str, Json], written: dict[str, Json], check_files: bool) -> list[str]:
    root = folder()

    def is_current(name: str) -> bool:
        entry = written.get(name, {})
        if name not in wanted or not wanted[name].items() <= entry.items():
            return False
        return bool(entry["files"] == fingerprint(f"{root}/{name}") if check_files else entry["files"])

    return [name for name in sorted({*wanted, *written, *files.names(root)}) if not is_current(name)]


def refresh(reader: Reader, skills: list[SkillRow], check_files: bool = True) -> dict[str, Json]:
    """Make the plugin show these skills, and return its manifest. `check_files` also replaces altered copies."""
    wanted, written = _wanted(skills), manifest()
    if not os.path.isdir(plugin_root()) or reader.caller.dry_run or not _outdated(wanted, written, check_files):
        return written
    from compounded.hooks.hosts.claude_code import skill_copies

    lock = system.lock(os.path.join(plugin_root(), "view.lock"), reader.caller.wait)
    if lock is None:
        return manifest()
    try:
        written = manifest()  # Another process may have written it while we waited.
        outdated = {name: wanted.get(name) for name in _outdated(wanted, written, check_files)}
        for name in skill_copies.replace(reader, folder(), outdated):
            before = written.pop(name, {})
            if name in wanted and os.path.isdir(folder(name)):
                since = before["since"] if before.get("version") == wanted[name]["version"] else clock.now()
                written[name] = {**wanted[name], "files": fingerprint(folder(name)), "since": since}
        files.save(os.path.join(plugin_root(), "view.json"), written)
        return written
    finally:
        os.close(lock)


def invalidate() -> None:
    """Have the next refresh write every skill again. A purge can change a version's bytes and keep its id."""
    import shutil

    unread = f"{system.claude_dir()}/plugins/cache/{MARKETPLACE}/learned"  # The client's own copy of the plugin.
    for version in files.names(unread):
        shutil.rmtree(f"{unread}/{version}/skills", ignore_errors=True)
    if written := manifest():
        files.save(
            os.path.join(plugin_root(), "view.json"), {name: {**entry, "files": 0} for name, entry in written.items()}
        )


def is_for(reader: Reader) -> bool:
    """Whether the plugin was installed for this store."""
    return files.load(os.path.join(plugin_root(), "installed.json")).get("store") == reader.store.root
