from support.rules import Agent


def test_undoing_an_old_commit_keeps_what_came_later(me):
    assert "nothing to undo" in me.refused("undo")
    for line in ("one", "two", "three"):
        me.ok("user", "add", line)
    middle = me.json("log")[1]["commit"]
    me.ok("undo", middle)
    assert me.json("user", "show")["text"] == "- one\n- three"
    assert "nothing left" in me.refused("undo", middle)


def test_a_session_is_undone_in_one_commit_that_survives_a_merge(me, other):
    me.propose("deploy", "verified")
    me.env["CLAUDE_CODE_SESSION_ID"] = "bad-afternoon"
    me.ok("user", "add", "wrong")
    me.ok("task", "add", "wrong task")
    adopted = me.json("task", "add", "adopted task")["id"]
    me.ok("skill", "correct", "deploy")
    me.propose("junk")
    me.propose("useful", "verified")
    del me.env["CLAUDE_CODE_SESSION_ID"]
    me.ok("user", "add", "right")
    me.ok("task", "start", adopted)
    me.ok("skill", "use", "useful")
    me.send_to(other)
    other.ok("user", "add", "elsewhere")
    before = me.commits()
    assert len(me.json("undo", "--session", "bad-after")["stays"]) == 2
    assert me.commits() == before + 1
    assert me.tasks() == ["adopted task"]
    undone = me.json("log")[0]["commit"]
    other.send_to(me)
    assert me.json("user", "show")["text"] == "- right\n- elsewhere"
    assert {row["name"]: row["tier"] for row in me.json("skill", "list")} == {
        "deploy": "verified",
        "useful": "verified",
    }
    me.ok("undo", undone)
    assert "wrong task" in me.tasks()
    assert me.skill("junk")
    assert me.skill("deploy")["tier"] == "proposed"


def test_a_bare_undo_passes_over_the_record_of_a_sessions_rules(hooked):
    hooked.ok("rule", "add", "no-push", "Do not push", "--command", "git push")
    hooked.ok("user", "add", "a mistake")
    assert Agent(hooked).bash("git push") == "deny"
    hooked.hook("SessionEnd")
    assert hooked.json("log")[0]["action"] == "firings"
    hooked.ok("undo")
    assert hooked.json("user", "show")["text"] == ""
