import shutil

import pytest

from support.machine import write
from support.model import LINT
from support.transcripts import typed

LESSONS = (
    LINT,
    {"message": 2, "lesson": "Answer briefly.", "name": "brief", "form": "preference"},
    {"message": 3, "lesson": "Staging is rebuilt nightly.", "name": "staging", "form": "note"},
)


@pytest.fixture
def ids(me, model):
    found = model.learn([typed(words) for words in ("lint first", "too long!", "it resets at HUSHHUSH")], *LESSONS)
    return {one["kind"]: one["id"] for one in found}


def memory(me):
    return len(me.json("rule", "list")), me.json("user", "show")["text"], len(me.json("memory", "list"))


def test_each_accept_is_one_traced_commit_and_the_review_is_undone_as_one(me, ids):
    me.ok("user", "add", "earlier")
    assert b"lint" not in me.store_git("cat-file", "--batch-all-objects", "--batch").encode()
    before = me.commits()
    me.ok("review", "accept", *ids.values(), "--dry-run")
    write(me.store / "USER.md", "- by hand\n")
    me.ok("review", "accept", *(key[:4] for key in ids.values()))
    assert me.commits() == before + 4 and memory(me) == (1, "- by hand\n- Answer briefly.", 1)
    assert "“lint first” (typed, session past, 2026-02-01)" in me.json("why", "lint-first")[0]["reason"]
    assert "too long!" in me.ok("why", "briefly") and "Accepted" not in me.ok("why", "by hand")
    me.ok("undo")
    assert memory(me) == (0, "- by hand", 0) and me.json("review", "list") == []


def test_a_suggestion_lands_in_its_own_project(me, ids):
    elsewhere = me.repository(me.home / "elsewhere")
    me.ok("review", "accept", ids["rule"], cwd=elsewhere)
    assert me.json("rule", "list", cwd=elsewhere) == [] and memory(me)[0] == 1
    shutil.rmtree(me.cwd)
    assert "is gone" in me.refused("review", "accept", ids["note"], cwd=elsewhere)
    me.ok("review", "accept", ids["note"], "--here", cwd=elsewhere)
    assert len(me.json("memory", "list", cwd=elsewhere)) == 1


def test_nothing_is_replaced_and_a_full_user_file_loses_nothing(me, ids):
    me.ok("rule", "add", "lint-first", "Another", "--command", "ls")
    me.topic("staging", "Mine", "MINE")
    me.ok("config", "set", "memory.user_char_limit", "5")
    assert "USER.md is full" in me.run("review", "accept", "--all").err
    assert memory(me) == (2, "", 3) and me.json("memory", "show", "staging")["body"] == "MINE\n"


def test_it_can_be_changed_by_flags_or_in_the_editor(me, ids):
    assert "cannot work" in me.refused("review", "edit", ids["rule"], EDITOR="sed -i 's/git commit/git|x/'")
    edited = me.json("review", "edit", ids["rule"], EDITOR="sed -i 's/git commit/git push/; s/lint-first/mine/'")
    assert edited["change"]["trigger"]["command"] == ["git push"]
    assert "no level" in me.refused("review", "accept", ids["note"], "--level", "ask")
    me.ok("review", "accept", ids["rule"], "--text", "Lint it", "--level", "block", "--global")
    rule = me.json("rule", "show", "mine")
    assert (rule["text"], rule["level"], rule["scope"], rule["command"]) == ("Lint it", "block", "global", ["git push"])


def test_a_wrong_id_decides_nothing_and_a_damaged_file_is_named(me, ids):
    assert "No suggestion 'zz'" in me.refused("review", "dismiss", ids["rule"], "zz")
    assert me.run("review", "accept").code == 2
    write(me.store / ".git/compounded/inbox/abc.json", "{")
    result = me.run("review", "list", "--json")
    assert "abc.json" in result.err and result.out.count('"summary"') == 3


def test_a_purge_reaches_the_inbox_and_keeps_the_text_out(me, model, ids):
    me.ok("purge", "--text", "HUSHHUSH", "--yes")
    assert model.learn([typed("again HUSHHUSH")], {**LESSONS[2], "message": 1}, session="second") == []
    assert len(me.json("review", "list")) == 2
    assert not [path for path in me.store.rglob("*") if path.is_file() and b"HUSHHUSH" in path.read_bytes()]


def test_the_person_decides_in_a_session_and_the_agent_cannot(me, ids):
    def typed_command(words):
        return me.hook("UserPromptExpansion", command_name="compounded:review", command_args=words)["stopReason"]

    for command in (f"review accept {ids['rule']}", "review dismiss --all", "learn"):
        reply = me.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"compounded {command}"})
        assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "You said “lint first”" in typed_command("") and "rule(lint-first)" in typed_command(f"accept {ids['rule']}")


def test_one_key_decides_each(me, ids, terminal):
    with terminal("review", EDITOR="sed -i s/make/just/") as screen:
        screen.wait("1/3")
        screen.press("x", "e")
        screen.wait("just lint")
        screen.press("a")
        screen.wait("2/3")
        screen.press("d")
        screen.wait("3/3")
        screen.press("s")
        screen.wait("1 change made, 1 waiting")
    assert me.json("rule", "show", "lint-first")["needs-command"] == ["just lint"]
