"""What `doctor` finds."""

from collections.abc import Callable
from typing import NamedTuple


class Problem(NamedTuple):
    cause: str
    advice: str = "run `compounded doctor --fix`."
    fix: Callable[[], object] | None = None
    serious: bool = True

    def in_words(self) -> str:
        return f"{self.cause} {self.advice[0].upper()}{self.advice[1:]}"
