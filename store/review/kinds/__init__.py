"""The table of what can be suggested. A new kind is a `Kind` in one of these modules, and its schema."""

from typing import Any

from . import files, first_run, merges, notes, rules, skill_versions, skills, team
from .kind import Kind

KINDS: dict[str, Kind[Any]] = {
    kind.action: kind
    for module in (rules, notes, skills, skill_versions, files, merges, first_run, team)
    for kind in vars(module).values()
    if isinstance(kind, Kind)
}
