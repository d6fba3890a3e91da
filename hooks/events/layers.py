"""The context that opens a session, layer by layer. Building it changes no state."""

import os
import re
import zlib
from typing import TYPE_CHECKING, NamedTuple

from compounded.store.agents import instructions
from compounded.store.core import files, framing, text
from compounded.store.core.errors import Refusal
from compounded.store.project import locating
from compounded.store.sessions import conversation, given, starting
from compounded.store.workspace import Reader

if TYPE_CHECKING:
    from ..protocol.host import Host

BUDGET = 8600
_BEYOND_THE_BUDGET = 400  # A host takes 10,000 characters, with its line breaks counted twice.
_RULES, _TRIGGER = 2400, 70
_BRIEF = 3200
_SMALLEST_BRIEF = 1000


class Layer(NamedTuple):
    name: str
    text: str
    seen: tuple[str, ...] = ()  # The keys of what it holds in full, so that this is not sent again.
    given: tuple[tuple[str, str], ...] = ()  # The path and version of all that it shows.


def record(reader: Reader, found: list[Layer]) -> None:
    """Note what these layers have given a session. The last is its brief."""
    given.add(reader.store, (thing for layer in found for thing in layer.given))
    conversation.mark_seen(reader, found[-1].seen)


def preferences(reader: Reader) -> Layer:
    content = reader.preferences().injected()
    heading = "The person's preferences, from their USER.md. Add to them with `compounded user add`."
    if not content:
        return Layer("USER.md", "")
    version = f"{zlib.crc32(text.encode(content)):08x}"
    return Layer("USER.md", framing.block("user", f"{heading}\n\n{content}"), given=(("USER.md", version),))


def rules(reader: Reader, began: str = "") -> Layer:
    """Briefly, so that most never need to fire. One that cannot work is named to the person."""
    if not conversation.has_rules(reader):
        return Layer("Rules", "")
    from compounded.store.rules import deciding, enforcing, rule

    loaded = enforcing.of_session(reader, began)
    for cause in loaded.broken.values():
        reader.tell(f"{cause} It does not hold until it is mended.")
    held = sorted(
        (rule for rule in loaded.rules if rule.holds and not rule.review),
        key=lambda held_rule: -rule.LEVELS.index(held_rule.level),
    )
    width = max(_RULES // max(len(held), 1), 100)
    lines = []
    for held_rule in held:
        words = held_rule._replace(text=held_rule.text.partition("```")[0].strip()).as_advice  # Code needs its lines.
        when = text.one_line(rule.trigger(held_rule), _TRIGGER)
        lines.append(text.one_line(f"- {text.one_line(words, 300)} ({when})", width))
    shown = lines[: _RULES // 100]
    more = [f"({len(lines) - len(shown)} more: `compounded rule list`)"] if len(lines) > len(shown) else []
    content = "\n".join(["The person's rules. A call that breaks one is held back.", *shown, *more])
    whole = [rule for rule, line in zip(held, shown, strict=False) if text.one_line(rule.text) in line]
    versions = tuple((rule.path, rule.version) for rule in held)
    return Layer(
        "Rules", framing.block("rules", content) if held else "", tuple(map(deciding.advice_key, whole)), versions
    )


def advice(reader: Reader, host: str, began: str = "") -> Layer:
    """The advice that has no moment."""
    if not conversation.has_rules(reader):
        return Layer("Advice", "")
    from compounded.store.rules import deciding, enforcing

    chosen, left_out = enforcing.advice_for_the_start(reader, enforcing.in_force(reader, began, host))
    more = [f"{len(left_out)} more are in `compounded rule list`."] if left_out else []
    content = framing.advice([*(rule.as_advice for rule in chosen), *more]) if chosen else ""
    return Layer(
        "Advice", content, tuple(map(deciding.advice_key, chosen)), tuple((rule.path, rule.version) for rule in chosen)
    )


def project_brief(reader: Reader, room: int) -> Layer:
    most = _BRIEF if reader.settings.token_optimization else 2 * _BRIEF
    brief, keys, shown = starting.project_brief(reader, max(min(room, most), _SMALLEST_BRIEF))
    return Layer(
        "Project brief",
        framing.block("project", f"{framing.FRAME}\n{brief}") if brief else "",
        tuple(keys),
        tuple(shown),
    )


def instruction_files(reader: Reader, host: "Host", folder: str, room: int) -> list[Layer]:
    wanted = [
        file
        for file in instructions.find(reader, host, locating.project_top(folder), folder)
        if file.text and not file.loaded_by_host
    ]
    layers = []
    for done, file in enumerate(sorted(wanted, key=lambda instructions: len(instructions.text))):
        kept = text.cut(file.text, max(room // (len(wanted) - done) - 2 * len(file.path) - 160, 0))
        rest = f"\n[{len(file.text) - len(kept)} more characters: read {file.path}]" if kept != file.text else ""
        layers.append(
            Layer(
                f"Instructions ({file.scope})",
                framing.block("instructions", f"From {file.path}:\n\n{kept}{rest}"),
            )
        )
        room -= len(layers[-1].text)
    return layers


def _list_of_notes(reader: Reader, host: "Host", before: list[Layer], room: int) -> Layer:
    """It leaves out what the brief shows and what the host has loaded itself."""
    from compounded.store.notes import contents

    if not (reader.exists and reader.settings.memory_auto):
        return Layer("Notes", "")
    known = {key.rpartition("@")[0] for layer in before for key in layer.seen}
    known |= {path for layer in before for path, _ in layer.given}
    if (followed := conversation.followed_topics(reader)) and (
        own := host.native.auto_memory(reader.caller.folder).folder
    ):
        index = text.readable(files.read(f"{own}/MEMORY.md") or b"").split("\n")[:200]
        named = {"MEMORY.md", *re.findall(r"[^\s()\[\]<>`]+\.md", "\n".join(index))}
        loaded = {os.path.normpath(os.path.join(own, name)) for name in named}
        known |= {path for file, path in followed.items() if file in loaded}
    try:
        listing = contents.build(reader.store, reader.view(), room + _BEYOND_THE_BUDGET, known)
    except Refusal:  # The person has been told why the store cannot be read, and the instructions still count.
        listing = ""
    return Layer("Notes", framing.block("list", listing) if listing else "")


def closing(reader: Reader, host: "Host", folder: str, before: list[Layer]) -> list[Layer]:
    """The instruction files and the list of notes. Each has half of the room, and what the other does not need."""
    room = room_after(before)
    found = instruction_files(reader, host, folder, room)
    if room_after([*before, *found]) < room // 2:
        reserved = len(_list_of_notes(reader, host, before, room // 2).text)
        found = instruction_files(reader, host, folder, room - reserved)
    notes = _list_of_notes(reader, host, before, room_after([*before, *found]))
    return [*found, notes] if notes.text else found


def room_after(layers: list[Layer]) -> int:
    return BUDGET - sum(len(layer.text) for layer in layers)


def joined(layers: list[Layer]) -> str:
    return "\n".join(layer.text for layer in layers if layer.text)
