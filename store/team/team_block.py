"""The team's folder in words, for an agent that has no compounded. The same folder always gives the same text."""

from ..core import text
from ..notes import record_format
from ..rules import rule
from . import folder, skills, team_format

OPENING = f"Written by `compounded render` from `{folder.NAME}/`. Change the files there, and not these lines."
_MOST_NOTES, _WIDTH = 60, 300
_HEADINGS = {"decision": "Decisions", "knowledge": "Facts", "pattern": "Patterns", "topic": "Notes"}


def _rule(other_rule: rule.Rule) -> str:
    when = rule.trigger(other_rule._replace(judge=False))
    return f"- {text.one_line(other_rule.text)}" + ("" if other_rule.is_for_the_start else f" ({text.one_line(when)})")


def _note(path: str, note: team_format.Note) -> str:
    """A long one points to its file."""
    parts = (line.strip("# ") for line in note.prose.splitlines())
    rest = "; ".join(part for part in parts if part.rstrip(".") not in ("", note.title.rstrip(".")))
    whole = text.one_line(f"{note.title}: {rest}" if rest else note.title)
    return f"- {whole}" if len(whole) <= _WIDTH else f"- {text.one_line(whole, _WIDTH)} (`{path}`)"


def lines(source: folder.Source) -> tuple[list[str], folder.Problems]:
    rules, broken_rules = folder.parsed(source, "rules", team_format.parse_rule)
    notes, broken_notes = folder.parsed(source, "notes", team_format.parse_note)
    own_skills, broken_skills = skills.everything(source)
    records = {path: note.fields for path, note in notes.items() if note.kind != "topic"}  # A topic may have any field.
    old_ids = {key for fields in records.values() for key in record_format.superseded(fields)}
    replaced = {path for path, fields in records.items() if fields["id"] in old_ids}
    sections = {"Rules": [_rule(rule) for rule in rules.values()]}
    for kind, heading in _HEADINGS.items():
        own = [_note(path, note) for path, note in notes.items() if note.kind == kind and path not in replaced]
        more = [f"{len(own) - _MOST_NOTES} more are in `{folder.NAME}/notes/`."] if len(own) > _MOST_NOTES else []
        sections[heading] = [*own[:_MOST_NOTES], *more]
    sections["Skills"] = [
        f"- {skill.description} (`{folder.NAME}/skills/{skill.name}/SKILL.md`)" for skill in own_skills
    ]
    found = [line for heading, own in sections.items() if own for line in ("", f"### {heading}", *own)]
    return [OPENING, *found], {**broken_rules, **broken_notes, **broken_skills, **folder.strays(source.top)}


def rule_lines(rules: list[rule.Rule]) -> list[str]:
    return ["", "### Rules", *map(_rule, sorted(rules, key=lambda rule: rule.name))] if rules else []
