import pytest

from compounded.store.sync.importers import front_matter
from support.machine import write


@pytest.mark.parametrize(
    ("typed", "fields", "body"),
    [
        ("+++\ndate = 2026-01-02\n+++\n\nText\n", {"date": "2026-01-02"}, "\nText\n"),
        ("+++\nnot TOML\n+++\nText\n", {}, "+++\nnot TOML\n+++\nText\n"),
        ("\n---\nname: no\n...\n\nText\n---\nMore\n", {"name": "no"}, "\nText\n---\nMore\n"),
        ("----\nText\n", {}, "----\nText\n"),
    ],
)
def test_front_matter_as_people_write_it(typed, fields, body):
    assert front_matter.parse(typed.encode(), "it") == (fields, body)


def test_a_note_with_toml_is_imported_with_its_fields(me):
    note = write(me.home / "notes/ports.md", '+++\ndescription = "Which port staging uses"\n+++\nIt is 8080.\n')
    me.ok("import", note.parent)
    assert [(row["description"], row["body"]) for row in me.json("note", "list")] == [
        ("Which port staging uses", "It is 8080.\n")
    ]
