from support.ages import days_ago
from support.machine import TOKEN
from support.transcripts import ran


def turn(me, session, *rows, message="", stops=True):
    me.hook("UserPromptSubmit", session, prompt="go on")
    me.append_transcript(*rows)
    if stops:
        me.hook("Stop", session, last_assistant_message=message)


def test_where_we_left_off_needs_no_command_and_an_empty_session_does_not_hide_it(feature):
    me = feature
    me.git("checkout", "feature")
    turn(me, "s1", *ran("Write", file_path=str(me.cwd / "src/cart.py"), content="x"), stops=False)
    refused = ran("Edit", "no match", True, file_path=str(me.cwd / "never.py"))
    failed = ran("Bash", "Exit code 1\nFAILED test_total", True, command="cd src && pytest -x tests/a.py")
    turn(me, "s1", *refused, *failed, *ran("Bash", "Exit code 2", True, command="ls test"), message=f"{TOKEN} NEXTSTEP")
    turn(me, "s2", *ran("Bash", command="git status"), message="Hello")
    me.hook("SessionEnd", "s2")
    brief = me.context("SessionStart", "s3")
    assert "left off on feature" in brief
    assert "Files changed: src/cart.py\n" in brief
    assert TOKEN not in brief
    assert "`pytest`" in brief
    assert "FAILED test_total" in brief
    assert "NEXTSTEP" in brief
    assert "NEXTSTEP" not in me.store_git("cat-file", "--batch-all-objects", "--batch")
    turn(me, "s3", *ran("Bash", command="pytest -q"), message="It passes")
    assert "failing" not in (brief := me.context("SessionStart", "s4"))
    assert "src/cart.py" in brief
    me.git("checkout", "main")
    assert "left off" not in me.context("SessionStart", "s5")
    me.ok("purge", "--text", "It passes", "--yes")
    assert not [path for path in me.store.rglob("*") if path.is_file() and b"It passes" in path.read_bytes()]


def test_the_brief_leads_with_what_is_started_or_overdue_and_how_to_test(me):
    with days_ago(100):
        me.ok("task", "start", me.json("task", "add", "STARTED", "--priority", "low")["id"])
        me.ok("task", "add", "OVERDUE", "--priority", "low", "--due", "2020-01-01")
        me.ok("knowledge", "add", "test command", "make check")
    me.ok("task", "add-bulk", "-", stdin=str([f"chore {number}" for number in range(12)]).replace("'", '"'))
    for number in range(6):
        me.ok("knowledge", "add", f"fact {number}", "x")
    lines = me.context("SessionStart").split("Open tasks:\n")[1].splitlines()
    assert "in progress] STARTED" in lines[0]
    assert "overdue] OVERDUE" in lines[1]
    assert lines[lines.index("Facts:") + 1] == "- test command: make check"


def test_the_handoff_file_tells_what_the_brief_does_without_the_agents_words(feature):
    me = feature
    failed = ran("Bash", "Exit code 1\nFAILED test_total", True, command="pytest")
    turn(me, "s1", *ran("Write", file_path=str(me.cwd / "src/cart.py"), content="x"), *failed, message="NEXTSTEP")
    handoff = me.ok("handoff", "--stdout")
    assert "Files changed: src/cart.py" in handoff
    assert "`pytest`" in handoff
    assert "FAILED" not in handoff
    assert "NEXTSTEP" not in handoff


def test_where_we_left_off_travels_beside_the_history_and_a_purge_takes_it_from_the_remote(me, other):
    me.git("init", "--bare", remote := me.home / "remote.git")
    for machine in (me, other):
        machine.repository(remote="https://example.com/a/b.git")
        machine.ok("install")
    turn(me, "s1", *ran("Write", file_path=str(me.cwd / "acmeclient.py"), content="x"))
    for machine in (me, other):
        machine.ok("sync", remote, "--yes")
    assert "acmeclient.py" in other.context("SessionStart")
    assert "left-off" not in me.store_git("log", "--name-only")
    other.ok("note", "add", "acmeclient is the customer")
    other.ok("purge", "--text", "acmeclient", "--yes")
    assert "acmeclient" not in me.git("log", "--all", "-p", cwd=remote)
    me.ok("sync", "--yes")
    assert "acmeclient" not in me.git("log", "--all", "-p", cwd=remote)


def test_a_checkout_is_told_even_where_the_new_branch_has_no_brief(me):
    me.repository()
    me.git("checkout", "-b", "work")
    me.ok("task", "add", "On work")
    me.hook("SessionStart", source="startup")
    me.git("checkout", "main")
    assert "branch" in me.context("UserPromptSubmit", prompt="hi")
