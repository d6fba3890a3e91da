"""Keeping the model's own tools off the store. This stops accidents; it is no boundary against a determined program."""

import os

from compounded.hooks.event import Event, Reply, decide, plugin_root
from compounded.store.base import files

_PROTECTED = "compounded's store and plugin are changed through its commands, not by editing their files. "


def _read(event: Event, path: str) -> Reply:
    store = event.store
    if files.is_inside(path, os.path.join(plugin_root(), "learned", "skills")):
        # SKILL.md itself loads through the Skill tool, where the tier is enforced.
        return Reply() if os.path.basename(path) == "SKILL.md" else decide("allow", "A file of a learned skill.")
    if files.is_inside(path, store.root) and not event.text("agent_id"):
        from compounded.store.index import database
        from compounded.store.recall import seen

        with database.reading(store) as db:
            seen.add(store, seen.keys_of(db, [os.path.relpath(os.path.realpath(path), os.path.realpath(store.root))]))
    return Reply()


def _bash(event: Event) -> Reply:
    from compounded.hooks import command_rules
    from compounded.store.repo import config

    protected = [event.store.root, plugin_root()]
    verdict = command_rules.judge(event.argument("command"), protected, config.load(event.store).memory_auto)
    return decide(*verdict) if verdict else Reply()


def before_tool(event: Event) -> Reply:
    tool = event.text("tool_name")
    if tool == "Bash":
        return _bash(event)
    path = os.path.join(
        event.folder, os.path.expanduser(event.argument("file_path") or event.argument("notebook_path"))
    )
    if tool == "Read":
        return _read(event, path)
    if any(files.is_inside(path, root) for root in (event.store.root, plugin_root())):
        return decide("deny", _PROTECTED + "See the skills compounded:remember and compounded:authoring.")
    return Reply()
