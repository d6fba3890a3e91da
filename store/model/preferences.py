"""USER.md as a session gets it."""

from typing import NamedTuple

from compounded.store.base import text


class Preferences(NamedTuple):
    text: str
    limit: int

    @property
    def overflows(self) -> bool:
        return len(self.text) > self.limit

    def injected(self) -> str:
        if not self.overflows:
            return self.text
        kept = text.cut(self.text, self.limit)
        return f"{kept}\n[USER.md is truncated here: {len(self.text) - len(kept)} more characters are not shown]"
