"""The context that opens a session, layer by layer. Building it changes no state."""

from typing import NamedTuple

from compounded.hooks import instructions
from compounded.store.base import text
from compounded.store.checkout import locating
from compounded.store.checkout.state import CheckoutState
from compounded.store.index import database
from compounded.store.memory import user
from compounded.store.model import framing
from compounded.store.recall import brief, seen
from compounded.store.repo import config
from compounded.store.repo.store import Store

BUDGET = 8600
_BRIEF = 3200
_SMALLEST_BRIEF = 1000


class Layer(NamedTuple):
    name: str
    text: str
    seen: tuple[str, ...] = ()


def preferences(store: Store) -> Layer:
    content = user.read(store).injected()
    heading = "The person's preferences, from their USER.md. Add to them with `compounded user add`."
    return Layer("USER.md", framing.block("user", f"{heading}\n\n{content}") if content else "")


def project_brief(store: Store, here: CheckoutState, room: int) -> Layer:
    short = config.load(store).token_optimization
    with database.reading(store) as db:
        made = brief.build(
            db, here, max(min(room, _BRIEF if short else 2 * _BRIEF), _SMALLEST_BRIEF), short, store.session
        )
        content = framing.block("project", f"{framing.FRAME}\n{made.text}") if made.text else ""
        return Layer("Project brief", content, tuple(seen.keys_of(db, made.whole)))


def instruction_files(folder: str, room: int) -> list[Layer]:
    wanted = [
        one for one in instructions.find(locating.find(folder).top, folder) if one.text and not one.loaded_by_host
    ]
    layers = []
    for done, one in enumerate(sorted(wanted, key=lambda one: len(one.text))):
        kept = text.cut(one.text, max(room // (len(wanted) - done) - 2 * len(one.path) - 160, 0))
        rest = f"\n[{len(one.text) - len(kept)} more characters: read {one.path}]" if kept != one.text else ""
        layers.append(
            Layer(f"Instructions ({one.scope})", framing.block("instructions", f"From {one.path}:\n\n{kept}{rest}"))
        )
        room -= len(layers[-1].text)
    return layers


def room_after(layers: list[Layer]) -> int:
    return BUDGET - sum(len(layer.text) for layer in layers)


def joined(layers: list[Layer]) -> str:
    return "\n".join(layer.text for layer in layers if layer.text)
