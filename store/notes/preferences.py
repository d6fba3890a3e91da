"""USER.md as a session gets it."""

from typing import NamedTuple

from ..core import text


def bare(line: str) -> str:
    return line.strip().removeprefix("- ").removeprefix("* ").strip()


class Preferences(NamedTuple):
    text: str
    limit: int

    @property
    def overflows(self) -> bool:
        return len(self.text) > self.limit

    @property
    def lines(self) -> list[str]:
        """What each line says, without its bullet. Headings say nothing."""
        plain = (bare(line) for line in self.text.splitlines())
        return [line for line in plain if line and not line.startswith("#")]

    def injected(self) -> str:
        if not self.overflows:
            return self.text
        kept = text.cut(self.text, self.limit)
        return f"{kept}\n[USER.md is truncated here: {len(self.text) - len(kept)} more characters are not shown]"
