"""What `doctor` finds."""

from collections.abc import Callable
from typing import NamedTuple


class Offer(NamedTuple):
    """A change to the person's own settings, which `install` makes if they agree."""

    question: str
    make: Callable[[], list[str] | None]  # Returns the names of any plugins that it has disabled.


class Problem(NamedTuple):
    cause: str
    advice: str = "run `compounded doctor --fix`."
    fix: Callable[[], object] | None = None
    serious: bool = True
    offer: Offer | None = None

    def in_words(self) -> str:
        return f"{self.cause} {self.advice[0].upper()}{self.advice[1:]}"
