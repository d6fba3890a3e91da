import pytest

from compounded import schemas
from compounded.store.core.caller import Caller
from compounded.store.review import inbox
from compounded.store.review.kinds import KINDS, notes
from compounded.store.review.suggestion import observed
from compounded.store.workspace import Workspace
from support.rules import Agent


def waiting(me):
    return [row["action"] for row in me.json("review", "list")]


def test_each_kind_has_a_schema_with_the_fields_of_its_type():
    described = schemas.load("suggestion_changes")["properties"]
    assert {action: set(schema["properties"]) for action, schema in described.items()} == {
        action: set(kind.change.__annotations__) for action, kind in KINDS.items()
    }


def test_a_suggestion_that_does_not_fit_is_not_written(me):
    draft = notes.REMOVE_PREFERENCE.draft("duplicate", "Remove it", {"line": "a", "keep": 1}, [observed("a")])
    with me.inside(), pytest.raises(ValueError, match="keep must be text"):
        Workspace().read(Caller(), inbox.offer, draft)


def test_a_shared_rule_waits_in_review(me, other):
    me.repository(remote="https://example.com/app")
    other.repository(remote="https://example.com/app")
    me.ok("rule", "add", "drafts", "Open drafts", "--command", "gh pr create")
    me.ok("export", "--project", me.home / "team.bundle")
    other.ok("import", me.home / "team.bundle", "--yes")
    assert "1 suggestion waits" in other.hook("SessionStart", source="startup")["systemMessage"]
    assert "Open drafts" in other.ok("review", "list")
    assert Agent(other).bash("gh pr create") == "ran"
    other.ok("review", "accept", "--all")
    assert Agent(other).bash("gh pr create") == "deny"
    assert waiting(other) == []


def test_a_skills_shell_lines_wait_in_review_once_it_is_in_use(hooked):
    me = hooked
    me.propose("deploy", body="Today is !`date`.", front="allowed-tools: Bash(make *)\n")
    assert waiting(me) == ["use candidate"]
    me.ok("skill", "trust", "deploy", "--to", "verified")
    assert "!`date`" in (card := me.ok("review", "list"))
    assert "Bash(make *)" in card
    me.ok("review", "accept", "--all")
    assert "!`date`" in (me.plugin / "learned/skills/deploy/SKILL.md").read_text()
    assert waiting(me) == []


@pytest.mark.parametrize("way", [("review", "accept", "--all"), ("review", "accept", "--all", "--other")])
def test_a_conflict_waits_in_review_until_it_is_settled_either_way(pair, way):
    me, other = pair
    for machine in pair:
        machine.ok("task", "edit", me.json("task", "list")[0]["id"], "--assignee", machine.home.name)
    other.send_to(me)
    assert waiting(me) == ["settle conflict"]
    me.ok(*way)
    assert waiting(me) == []
    assert me.conflicts() == []


@pytest.mark.parametrize("edit", [("--level", "block"), ("--text", "Never"), ("--command", "rm -r")])
def test_a_suggestion_about_a_rule_is_withdrawn_when_the_rule_changes(hooked, edit):
    me = hooked
    me.ok("rule", "add", "no-rm", "Think first", "--command", "rm")
    for session in ("a", "b", "c"):
        assert [Agent(me, session).bash("rm x") for _ in range(2)] == ["deny", "ran"]
        me.hook("SessionEnd", session, reason="other")
    (suggestion,) = me.json("review", "list")
    me.ok("rule", "edit", "no-rm", *edit)
    assert "is withdrawn" in me.refused("review", "accept", suggestion["id"])
    assert waiting(me) == []
    assert len(me.json("rule", "list")) == 1
