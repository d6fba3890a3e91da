"""The team's folder in words, for an agent that has no compounded. The same folder always gives the same text."""

from ..notes import block, record_format
from . import folder, skills, team_format

OPENING = f"Written by `compounded render` from `{folder.NAME}/`. Change the files there, and not these lines."
_MOST_NOTES = 60
_HEADINGS = {"decision": "Decisions", "knowledge": "Facts", "pattern": "Patterns", "topic": "Notes"}


def lines(source: folder.Source) -> tuple[list[str], folder.Problems]:
    rules, broken_rules = folder.parsed(source, "rules", team_format.parse_rule)
    notes, broken_notes = folder.parsed(source, "notes", team_format.parse_note)
    own_skills, broken_skills = skills.everything(source)
    records = {
        path: note.fields for path, note in notes.items() if note.kind != "topic"
    }  # A plain note may have any field.
    old_ids = {key for fields in records.values() for key in record_format.superseded(fields)}
    replaced = {path for path, fields in records.items() if fields["id"] in old_ids}
    sections = {"Rules": block.rule_bullets(rules.values())}
    for kind, heading in _HEADINGS.items():
        current = {path: note for path, note in notes.items() if note.kind == kind and path not in replaced}
        own = [block.note_bullet(note.title, note.prose, path) for path, note in current.items()]
        more = [f"{len(own) - _MOST_NOTES} more are in `{folder.NAME}/notes/`."] if len(own) > _MOST_NOTES else []
        sections[heading] = [*own[:_MOST_NOTES], *more]
    sections["Skills"] = [
        f"- {skill.description} (`{folder.NAME}/skills/{skill.name}/SKILL.md`)" for skill in own_skills
    ]
    problems = {**broken_rules, **broken_notes, **broken_skills, **folder.strays(source.top)}
    return block.lines(OPENING, sections), problems
