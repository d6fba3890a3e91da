"""Everything that the model would be given, from the hooks' own code and without changing any session's state."""

import os

from compounded.hooks import layers, plugin, prompt
from compounded.hooks.layers import Layer
from compounded.store.base.files import Json
from compounded.store.index import database
from compounded.store.model import documents
from compounded.store.repo import config
from compounded.store.repo.store import Store
from compounded.store.service import access, viewing


def _listed_skills(store: Store, learned: list[Json]) -> Layer:
    listed = (row for row in learned if row["tier"] in ("trusted", "autonomous"))
    lines = [f"learned:{row['name']}: {row['description']}" for row in listed]
    for path, data in plugin.contents(store).items():
        if path.endswith("/SKILL.md"):
            fields = documents.parse(data, path).fields
            lines.append(f"compounded:{fields['name']}: {fields['description']}")
    return Layer("Skills listed to the model", "\n".join(lines))


def everything_given(store: Store, typed: str) -> list[Layer]:
    """For a session that has seen nothing yet, and whose first prompt is `typed`."""
    access.refresh(store)
    settings, store.session = config.load(store), ""
    folder = os.environ.get("CLAUDE_MEMORY_PROJECT") or os.getcwd()
    with viewing.opened(store, vectors=settings.recall_semantic) as (db, here):
        found = [layers.preferences(store)]
        found.append(layers.project_brief(store, here, layers.room_after(found)))
        found += layers.instruction_files(folder, layers.room_after(found))
        if typed and settings.memory_auto:
            known = {key for layer in found for key in layer.seen}
            context, _ = prompt.recalled(store, db, here.top, typed, settings, known)
            found.append(Layer("Recalled for the prompt", context))
        return [*found, _listed_skills(store, database.skills_in(db))]
