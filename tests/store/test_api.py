import pytest

from compounded.store.api import Memory, Refusal, with_context


def test_the_python_api(me):
    memory = Memory(me.cwd, me.store)
    memory.write_memory("tax", "Round per night.", "Occupancy tax rounding", examples=["invoice is a cent off"])
    task = memory.add_record("task", {"description": "Check it"})
    assert memory.update_record("task", task["id"], {"status": "completed"}) == memory.get_record("task", task["id"])
    assert memory.add_preference("short") == memory.preferences() == "- short"
    with pytest.raises(Refusal):
        memory.add_record("task", {"description": "x", "branchId": "y"})
    messages = [{"role": "user", "content": "hello"}, {"role": "user", "content": "the invoice is a cent off"}]
    result = memory.add_to_messages(messages)
    assert len(result) == 1
    assert "Round per night" in result[0]["content"][-1]["text"]
    assert messages[0]["content"] == "hello"
    assert memory.add_to_messages(result) == result


def test_added_context_never_parts_a_tool_result_from_its_call():
    call, outcome = {"type": "tool_use", "id": "1"}, {"type": "tool_result", "tool_use_id": "1"}
    messages = [
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": "wait"},
        {"role": "user", "content": [outcome]},
    ]
    assert [block["type"] for block in with_context(messages, "notes")[1]["content"]] == ["tool_result", "text", "text"]
    assert messages[2]["content"] == [outcome]


def test_the_message_helper_sends_a_topic_again_only_when_it_has_changed(me):
    with me.inside():
        memory = Memory()
        memory.write_memory("alembic", "Run upgrade.\n\n## Then\nCheck.", "Alembic migrations", examples="one prompt")
        messages = memory.add_to_messages([{"role": "user", "content": "alembic migrations"}])
        assert memory.add_to_messages(messages) == messages
        assert memory.write_memory("alembic", "Run downgrade.")["examples"] == ["one prompt"]
        assert "downgrade" in memory.add_to_messages(messages)[-1]["content"][-1]["text"]
