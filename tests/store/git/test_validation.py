"""What a writer accepts, an importer accepts."""

import contextlib

import pytest

from compounded.store.api import Memory, Refusal
from compounded.store.core.kinds import KINDS

ODD_VALUES = (7, True, 1.5, ["a", 2], {"a": 1}, "text", None)


@pytest.mark.parametrize("name", sorted(KINDS.keys() - {"session"}))
def test_no_value_makes_a_stores_own_bundle_unacceptable(me, other, name):
    kind, saved = KINDS[name], 0
    with me.inside():
        for field in kind.editable:
            for number, value in enumerate(ODD_VALUES):
                with contextlib.suppress(Refusal):
                    Memory().add_record(name, {kind.title: f"{field} {number}", field: value})
                    saved += 1
    assert saved
    assert me.send_to(other)["records"]
    assert me.tree() == other.tree()


@pytest.mark.parametrize("examples", [[7], [["nested"]]])
def test_a_topic_is_held_to_its_schema_too(me, other, examples):
    with me.inside():
        Memory().write_memory("a", "body", "about", examples=examples)
    assert me.send_to(other)["topics"] == 1


def test_a_refusal_names_the_field(me):
    with me.inside(), pytest.raises(Refusal, match="decision's alternatives must be a list"):
        Memory().add_record("decision", {"decision": "Use Redis", "alternatives": 7})


def test_a_record_with_an_imported_field_over_the_limit_can_still_be_changed(me):
    (me.cwd / "old.json").write_text('{"tasks": [{"id": "big", "description": "%s"}]}' % ("long " * 20_000))  # noqa: UP031
    me.ok("import", "old.json")
    assert me.json("task", "complete", "big")["status"] == "completed"
