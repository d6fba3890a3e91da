import pytest

from support.exchange import cross
from support.machine import write


def test_a_true_conflict_has_one_winner_and_keeps_the_loser(pair):
    me, other = pair
    key = me.json("task", "list")[0]["id"]
    for machine, word in ((me, "mine"), (other, "yours")):
        write(machine.store / "USER.md", f"- shared line, {word}\n")
        machine.ok("task", "edit", key, "--description", word)
    cross(me, other)
    for conflict in me.conflicts():
        me.ok("review", "accept", "--other", conflict["id"])
    me.send_to(other)
    assert other.tasks() == ["mine"]
    assert other.json("user", "show")["text"] == "- shared line, mine"
    assert other.conflicts() == []


def test_conflicts_in_lines_topics_and_settings_can_be_restored(pair):
    me, other = pair
    for machine, word, limit in ((me, "mine", 1000), (other, "theirs", 2000)):
        write(machine.store / "USER.md", f"- shared line, {word}\n")
        machine.topic("note", word, "same", "--global")
        machine.ok("config", "set", "memory.user_char_limit", limit)
    cross(me, other)
    for conflict in me.conflicts():
        me.ok("review", "accept", "--other", conflict["id"])
    assert me.json("user", "show") | {"characters": 0} == {
        "text": "- shared line, mine",
        "limit": 1000,
        "truncated": False,
        "characters": 0,
    }
    assert me.json("note", "show", "note")["description"] == "mine"
    assert me.conflicts() == []


@pytest.mark.parametrize("finisher", [0, 1])
def test_a_completed_task_stays_completed_when_the_other_machine_only_began_it(pair, finisher):
    key = pair[0].json("task", "list")[0]["id"]
    pair[finisher].ok("task", "complete", key)
    pair[1 - finisher].ok("task", "start", key)
    pair[1].send_to(pair[0])
    assert pair[0].json("task", "show", key)["status"] == "completed"
