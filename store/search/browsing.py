"""Listing memories for a person or a model to choose from."""

from ..core import files
from ..rules import enforcing
from ..workspace import Reader
from . import listings, search
from .listings import Heading
from .queries import View
from .search import Hit

_CHOICES = 200


def newest(reader: Reader, kinds: list[str], limit: int) -> list[Hit]:
    view = reader.view()
    return search.by_path(view, [heading.path for heading in listings.newest(view, kinds, limit)])


def choices(reader: Reader, prompt: str) -> dict[str, Heading]:
    """What the selector may pick from, by name: the newest topics, and whatever ranks near the prompt."""
    view = reader.view()
    near = [Heading(*hit[:4]) for hit in search.recall(view, prompt, gate=False, limit=30)]
    return dict(
        sorted({heading.id: heading for heading in [*listings.newest(view, ["topic"], _CHOICES), *near]}.items())
    )


def names(reader: Reader, kind: str) -> list[str]:
    """The names to offer in shell completion. This commits nothing."""
    if kind == "suggestion":
        return [name.removesuffix(".json") for name in files.names(reader.store.local("inbox"))]
    if kind == "rule":
        return sorted(rule.name for rule in enforcing.here(reader).rules)
    return sorted(heading.id for heading in listings.newest(View(reader.index(), reader.checkout()), [kind]))
