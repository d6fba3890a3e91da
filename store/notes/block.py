"""The lines of the block that `render` writes, whether they come from the team's folder or from private memory."""

from collections.abc import Iterable

from ..core import text
from ..rules.rule import Rule, trigger

_WIDTH = 300


def rule_bullets(rules: Iterable[Rule]) -> list[str]:
    bullets = []
    for rule in rules:
        when = text.one_line(trigger(rule._replace(judge=False)))
        bullets.append(text.bullet(rule.text if rule.is_for_the_start else rule.text_with(when)))
    return bullets


def note_bullet(title: str, prose: str, file: str, heading: str = "") -> str:
    """A note in one line, under its title or another `heading`. A long one points to the file that has all of it."""
    parts = (line.strip() for line in text.without_heading_marks(prose).splitlines())
    rest = "; ".join(part for part in parts if part.rstrip(".") not in ("", title.rstrip(".")))
    whole = text.one_line(f"{heading or title}: {rest}" if rest else heading or title)
    return f"- {whole}" if len(whole) <= _WIDTH else f"- {text.one_line(whole, _WIDTH)} (`{file}`)"


def lines(opening: str, sections: dict[str, list[str]]) -> list[str]:
    """A section with no bullets is left out."""
    found = [opening]
    for heading, bullets in sections.items():
        if bullets:
            found += ["", f"### {heading}", "", *bullets]
    return found
