import pytest

from support.uses import load

pytestmark = pytest.mark.usefixtures("in_session")


def test_a_nudge_follows_a_substantial_turn_and_is_rate_limited(me):
    def turn(calls):
        me.append_transcript(
            *(
                {
                    "type": "assistant",
                    "message": {"content": [{"type": "tool_use", "name": "Edit", "input": {"file_path": str(n)}}]},
                }
                for n in range(calls)
            )
        )
        assert me.hook("Stop") == {}
        return me.context("UserPromptSubmit", prompt="good")

    load(me)
    assert ["compounded:authoring" in turn(calls) for calls in (1, 6, 6)] == [False, True, False]
