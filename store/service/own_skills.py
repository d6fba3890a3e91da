"""A session's start looks after adopted skills, at no cost while nothing about them has changed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compounded.store.base import files

if TYPE_CHECKING:
    from compounded.store.model.skill_row import SkillRow
    from compounded.store.service.workspace import Writer


def look_after(writer: Writer, skills: list[SkillRow]) -> None:
    """Finish any move of an adopted folder, and ask about corrections. Only if the skills have changed since."""
    path = writer.store.cache("own-skills.json")
    origins = files.load(writer.store.local("adopted.json"))
    steps = [files.stamp(writer.store.local(name)) for name in ("adopted.json", "adoption-steps.json")]
    steps += [files.stamp(writer.store.local(f"set-aside/adopted/skills/.copies/{name}/SKILL.md")) for name in origins]
    own = (row for row in skills if row.is_vouched_for or row.name in origins)
    rows = [[row.name, row.version, row.corrections, row.candidate] for row in own]
    seen = {"steps": steps, "rows": rows, "count": len(skills)}
    if (rows or steps[0] != "-") and files.load(path) != seen:
        from compounded.store.service import adopting, skill_offers

        adopting.finish(writer)
        skill_offers.ask(writer)
        writer.store.save_local(path, seen)
