import json
import sys


def test_log_filters_show_and_why(me):
    me.repository()
    me.ok("user", "add", "first line")
    earlier = me.json("log")[0]["commit"]
    me.hook("UserPromptSubmit", "abc", prompt="Remember the second line")
    me.ok("user", "add", "second line", CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="abc")
    key = me.json("task", "add", "a task", CLAUDE_CODE_SESSION_ID="abc")["id"]
    counts = [
        len(me.json("log", *flags))
        for flags in (
            ["user"],
            [key[:6]],
            ["--session", "abc"],
            ["--actor", "agent"],
            ["--action", "task-add"],
            ["--until", "yesterday"],
            ["-n", "2"],
        )
    ]
    assert counts == [3, 1, 2, 1, 1, 0, 2]
    line = me.json("why", "second line")[0]
    assert (line["actor"], line["session"]) == ("agent", "abc")
    assert me.json("why", "USER.md:1")[0]["commit"] == earlier
    assert "branch: main" in me.ok("why", key)
    assert "+- first line" in me.ok("show", earlier[:7])
    assert "+a task" in me.ok("diff")
    assert "second" in me.ok("diff", f"{earlier}..")
    assert me.json("show", "--at", earlier)["user"] == "- first line\n"
    assert "a task" in me.ok("show", "--at", "today")
    assert me.ok("show", "USER.md", "--at", earlier) == "- first line\n"
    assert "only one way" in me.refused("log", "--since", "01/02/2026")
    assert "no commit" in me.refused("show", "nothing")


def test_a_diff_shows_what_was_learned_and_not_its_bookkeeping(me):
    me.ok("user", "add", "Be brief")
    before = me.store_git("rev-parse", "HEAD")
    me.propose("deploy", "trusted", body="Ship it.")
    assert "Ship it." in (shown := me.ok("diff", before, "main"))
    assert "events/" not in shown
    assert me.json("log", "--actor", "person")[0] == me.json("log")[0]


def test_a_session_in_the_past_leaves_the_stores_git_settings_alone(hooked):
    hooked.ok("user", "add", "Be brief")
    before = (hooked.store / ".git/info/exclude").read_text()
    payload = json.dumps(hooked.payload("SessionStart", source="startup"))
    start = "import sys; from compounded.hooks.main import main; main('SessionStart', sys.argv[1].encode())"
    assert "Be brief" in hooked.spawn("at", "main", "--", sys.executable, "-c", start, payload).out
    assert (hooked.store / ".git/info/exclude").read_text() == before
