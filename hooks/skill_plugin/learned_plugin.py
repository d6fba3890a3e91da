"""The `learned` plugin: a generated copy of the active skills, which is all that a host can see of them.

`root` is the folder of that host's plugin.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.store.core import clock, files, system
from compounded.store.sessions import conversation
from compounded.store.skills.tiers import ACTIVE, Tier

if TYPE_CHECKING:
    from collections.abc import Callable

    from compounded.store.core.files import Json
    from compounded.store.core.session_state import SessionState
    from compounded.store.skills.skill_row import SkillRow
    from compounded.store.workspace import Reader


def copies_root(root: str) -> str:
    """Under `at` the copies lie apart, so that other sessions keep today's."""
    rewound = os.environ.get(system.REWOUND_FOLDER)
    return f"{rewound}/skills" if rewound else root


def folder(root: str, name: str = "") -> str:
    return os.path.join(copies_root(root), "learned", "skills", name).rstrip("/")


def manifest(root: str) -> dict[str, Json]:
    return files.load(os.path.join(copies_root(root), "view.json"))


def is_intact(root: str, name: str, entry: Json) -> bool:
    """Whether the files that we wrote are untouched. Any that the skill has saved beside them do not count."""
    stamps, copy = entry["files"], folder(root, name)
    return isinstance(stamps, dict) and all(files.stamp(f"{copy}/{path}") == stamp for path, stamp in stamps.items())


def loaded_version(root: str, state: SessionState, name: str) -> str:
    """The version of a skill that a session holds."""
    return state.get("loaded", {}).get(name) or str(manifest(root).get(name, {}).get("version", ""))


def is_supporting_file(root: str, path: str) -> bool:
    """SKILL.md itself loads through the host's tool for skills, where the tier is enforced."""
    return files.is_inside(path, folder(root)) and os.path.basename(path).upper() != "SKILL.MD"


def to_copy(reader: Reader, skills: list[SkillRow], loads_itself: Callable[[str], bool]) -> list[SkillRow]:
    """The skills less the tracked ones that need no copy in a host: it loads them itself, or their folder is gone.

    A project's own skill changes with whatever branch is checked out, so no machine copies it.
    """
    own = conversation.tracked_skills(reader)

    def needs_copy(skill: SkillRow) -> bool:
        if reader.store.rewound_to and skill.name in own and own[skill.name]["version"] != skill.version:
            return True
        if skill.project and skill.adopted:
            return False
        if skill.name not in own:
            return True
        return not loads_itself(skill.name) and os.path.isfile(f"{own[skill.name]['path']}/SKILL.md")

    return [skill for skill in skills if needs_copy(skill)]


def _wanted(reader: Reader, skills: list[SkillRow]) -> dict[str, Json]:
    """The client reads the plugin as a session starts, which is when another project's skills are hidden anew."""
    return {
        skill.name: {
            "version": skill.version,
            "hidden": skill.tier is Tier.VERIFIED or not conversation.is_for_here(reader, skill),
            "approved": skill.approved,
        }
        for skill in skills
        if skill.tier in ACTIVE
    }


def _outdated(root: str, wanted: dict[str, Json], written: dict[str, Json], check_files: bool) -> list[str]:
    def is_current(name: str) -> bool:
        entry = written.get(name, {})
        return (
            name in wanted
            and wanted[name].items() <= entry.items()
            and (not check_files or is_intact(root, name, entry))
        )

    return [name for name in sorted({*wanted, *written, *files.names(folder(root))}) if not is_current(name)]


def _new_purges(root: str, reader: Reader) -> list[str]:
    """The purges that the copies have yet to follow. A purge can change a version's bytes and keep its id."""
    names = reader.names_in("purged")
    followed = files.load(f"{root}/purged.json") if names else {}
    return [name for name in names if name not in followed]


def refresh(root: str, reader: Reader, skills: list[SkillRow], check_files: bool = True) -> dict[str, Json]:
    """Make the plugin show these skills, and return its manifest. `check_files` also replaces altered copies."""
    root, wanted, written = copies_root(root), _wanted(reader, skills), manifest(root)
    if not os.path.isdir(root) or reader.caller.dry_run:
        return written
    if not (purges := _new_purges(root, reader)) and not _outdated(root, wanted, written, check_files):
        return written
    from . import skill_copies

    lock = system.lock(os.path.join(root, "view.lock"), reader.caller.wait)
    if lock is None:
        return manifest(root)
    try:
        written = manifest(root)  # Another process may have written it while we waited.
        names = sorted({*_outdated(root, wanted, written, check_files), *(wanted if purges else ())})
        unmigrated = conversation.moved_skills(reader)  # Their copies may hold files that have yet to go back.
        entries = {name: wanted.get(name) for name in names if name not in unmigrated}
        for name, stamps in skill_copies.replace(reader, folder(root), entries, written):
            before = written.pop(name, {})
            if stamps:
                since = before["since"] if before.get("version") == wanted[name]["version"] else clock.now()
                written[name] = {**wanted[name], "files": stamps, "since": since}
        files.save(os.path.join(root, "view.json"), written)
        if purges:
            skill_copies.follow_purges(reader, folder(root), purges, written)
            files.save(path := f"{root}/purged.json", {**files.load(path), **dict.fromkeys(purges, True)})
        return written
    finally:
        os.close(lock)


def serves(installation: Json, store: str) -> bool:
    """Whether a plugin was installed for a store. The usual one is the same at any path of the client's folder."""
    usual = [f"{home}/compounded" for home in installation.get("homes", {})]
    return installation.get("store") == store or (store == system.usual_store() and installation.get("store") in usual)


def is_for(root: str, reader: Reader) -> bool:
    """Whether the plugin was installed for this store."""
    return serves(files.load(os.path.join(root, "installed.json")), reader.root)
