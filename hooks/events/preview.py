"""Everything that the model would be given, from the hooks' own code and without changing any session's state."""

import os

from compounded.store.notes import recalling
from compounded.store.sessions import conversation
from compounded.store.skills.tiers import Tier
from compounded.store.workspace import Reader

from ..protocol.host import Host
from ..skill_plugin import bundled
from . import layers, recall
from .layers import Layer


def _listed_skills(reader: Reader, host: Host) -> Layer:
    listed = (
        row
        for row in reader.skills()
        if row.tier in (Tier.TRUSTED, Tier.AUTONOMOUS) and conversation.is_for_here(reader, row)
    )
    described = {recall.name_in(reader, host, row): row.description for row in listed} | bundled.described(
        host.bundled_namespace
    )
    return Layer("Skills listed to the model", "\n".join(f"{name}: {about}" for name, about in described.items()))


def everything_given(reader: Reader, host: Host, typed: str) -> list[Layer]:
    """All that a new session would be given, if its first prompt were `typed`."""
    reader.refresh()
    folder = os.environ.get("CLAUDE_MEMORY_PROJECT") or os.getcwd()
    rules = layers.rules(reader)
    found = [layers.preferences(reader)]
    found += [layer for layer in (rules, layers.advice(reader, host.name)) if layer.text]
    found.append(layers.project_brief(reader, layers.room_after(found)))
    found += layers.closing(reader, host, folder, found)
    if typed and reader.settings.memory_auto:
        recalled = recalling.unknown(
            reader, recalling.for_prompt(reader, typed), typed, {key for layer in found for key in layer.seen}
        )
        found.append(Layer("Recalled for the prompt", recall.context_of(reader, host, recalled)))
    return [*found, _listed_skills(reader, host)]
