import re
import shutil

import pytest

from compounded.cli import suggestion_cards
from compounded.cli.app import App
from compounded.store.review import inbox, review
from support.machine import write
from support.model import LINT
from support.transcripts import typed

LESSONS = (
    LINT,
    {"message": 2, "lesson": "Answer briefly.", "name": "brief", "form": "preference", "kind": "person"},
    {"message": 3, "lesson": "Staging is rebuilt nightly.", "name": "staging", "form": "note", "kind": "fact"},
)


@pytest.fixture
def ids(me, model):
    found = model.learn([typed(words) for words in ("lint first", "too long!", "it resets at HUSHHUSH")], *LESSONS)
    return {row["kind"]: row["id"] for row in found}


def memory(me):
    return len(me.json("rule", "list")), me.json("user", "show")["text"], len(me.json("note", "list"))


def test_each_accept_is_one_traced_commit_and_the_review_is_undone_as_one(me, ids):
    me.ok("user", "add", "earlier")
    assert b"lint" not in me.store_git("cat-file", "--batch-all-objects", "--batch").encode()
    before = me.commits()
    me.ok("review", "accept", *ids.values(), "--dry-run")
    write(me.store / "USER.md", "- by hand\n")
    me.ok("review", "accept", *(key[:4] for key in ids.values()))
    assert me.commits() == before + 4
    assert memory(me) == (1, "- by hand\n- Answer briefly.", 1)
    assert "“lint first” (typed, session past, 2026-02-01)" in me.json("why", "lint-first")[0]["reason"]
    assert "too long!" in me.ok("why", "briefly")
    assert "Accepted" not in me.ok("why", "by hand")
    me.ok("undo")
    assert memory(me) == (0, "- by hand", 0)
    assert len(me.json("review", "list")) == 3


def test_a_suggestion_lands_in_its_own_project(me, ids):
    elsewhere = me.repository(me.home / "elsewhere")
    me.ok("review", "accept", ids["rule"], cwd=elsewhere)
    assert me.json("rule", "list", cwd=elsewhere) == []
    assert memory(me)[0] == 1
    shutil.rmtree(me.cwd)
    assert "is gone" in me.refused("review", "accept", ids["note"], cwd=elsewhere)
    me.ok("review", "accept", ids["note"], "--here", cwd=elsewhere)
    assert len(me.json("note", "list", cwd=elsewhere)) == 1


def test_nothing_is_replaced_and_a_full_user_file_loses_nothing(me, ids):
    me.ok("rule", "add", "lint-first", "Another", "--command", "ls")
    me.topic("staging", "Mine", "MINE")
    me.ok("config", "set", "memory.user_char_limit", "5")
    assert "USER.md is full" in me.run("review", "accept", "--all").err
    assert memory(me) == (2, "", 3)
    assert me.json("note", "show", "staging")["body"] == "MINE\n"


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
    assert "abc.json" in result.err
    assert result.out.count('"summary"') == 3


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
    assert "You said “lint first”" in typed_command("")
    assert "rule(lint-first)" in typed_command(f"accept {ids['rule']}")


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
        screen.wait("1 accepted, 1 waiting")
    assert me.json("rule", "show", "lint-first")["needs-command"] == ["just lint"]


def test_one_key_goes_back_and_one_dismisses_the_rest(me, ids, terminal):
    with terminal("review") as screen:
        for question, key in (("1/3", "a"), ("2/3", "d"), ("3/3", "b"), ("2/3", "b"), ("1/3", "a"), ("2/3", "r")):
            screen.answer(question, key)
        screen.wait("1 accepted, 0 waiting")
    assert memory(me) == (1, "- first", 0)
    me.ok("undo")
    assert memory(me) == (0, "- first", 0)
    assert len(me.json("review", "list")) == 3


def test_undo_takes_back_a_dismissal_before_the_review_that_came_earlier(me, ids):
    me.ok("review", "accept", ids["rule"])
    me.ok("review", "dismiss", ids["note"])
    assert "no to a suggestion" in me.ok("undo")
    assert memory(me)[0] == 1
    assert ids["note"] in me.ok("review", "list")
    me.ok("review", "dismiss", ids["note"])
    me.ok("task", "add", "later")
    me.ok("undo")
    assert me.tasks() == []
    assert ids["note"] in me.ok("review", "restore")
    me.ok("review", "restore", ids["note"][:4])
    assert ids["note"] in me.ok("review", "list")
    assert me.json("review", "restore") == []


def test_a_purge_reaches_what_was_dismissed(me, ids):
    me.ok("review", "dismiss", "--all")
    me.ok("purge", "--text", "HUSHHUSH", "--yes")
    assert len(me.json("review", "restore")) == 2
    assert not [path for path in me.store.rglob("*") if path.is_file() and b"HUSHHUSH" in path.read_bytes()]


def test_each_project_has_its_own_suggestions_and_dismissals(me, model):
    projects = [me.repository(me.home / name) for name in ("one", "two", "three")]
    for me.cwd in projects[:2]:
        model.learn([typed(f"lint first in {me.cwd.name}")], LINT, session=me.cwd.name)
    assert sorted(row["project"] for row in me.json("review", "list")) == ["one", "two"]
    me.ok("review", "dismiss", "--all")
    me.cwd = projects[2]
    assert len(model.learn([typed("lint first")], LINT, session="three")) == 1


def test_two_lessons_with_one_name_stay_two(me, model):
    lessons = [
        {**LESSONS[2], "message": number, "lesson": words} for number, words in ((1, "Use tox."), (2, "Start docker."))
    ]
    assert len(model.learn([typed("use tox here"), typed("the database comes first")], *lessons)) == 2


def test_the_slash_command_shows_every_suggestion_whole_over_its_pages(me, model):
    def typed_command(words):
        return me.hook("UserPromptExpansion", command_name="compounded:review", command_args=words)["stopReason"]

    lessons = [
        {"message": 1, "lesson": " ".join(f"w{number}x{word}" for word in range(50)), "form": "note"}
        for number in range(30)
    ]
    expected = sorted(row["id"] for row in model.learn([typed("say " * 90)], *lessons))
    pages = [typed_command("")]
    while f"/compounded:review --page {len(pages) + 1}" in pages[-1]:
        pages.append(typed_command(str(len(pages) + 1)))
    assert len(pages) > 2
    assert sorted(re.findall(r"(?m)^[0-9a-f]{8}", "\n".join(pages))) == expected
    assert all(page.endswith("dismiss ID...`.") for page in pages)


def test_undo_passes_over_a_review_that_was_taken_back_and_restores_its_dismissals(me, model):
    me.ok("task", "add", "Earlier work")
    model.learn([typed("lint first")], LINT)
    with me.inside():
        app = App()
        (suggestion,) = app.read(inbox.waiting)
        app.write(
            review.take_back_acceptance, suggestion, "sitting", suggestion_cards.accept(app, suggestion, "sitting")
        )
        app.write(inbox.dismiss, suggestion, "sitting")
    me.ok("undo")
    assert len(me.json("review", "list")) == 1
    assert me.tasks() == ["Earlier work"]


def test_a_lesson_for_all_projects_is_not_swallowed_by_one_projects(me, model):
    model.learn([typed("lint first")], LINT)
    me.cwd = me.repository(me.home / "other")
    model.learn([typed("lint first, everywhere")], {**LINT, "everywhere": True}, session="second")
    me.ok("review", "accept", "--all")
    assert [rule["scope"] for rule in me.json("rule", "list")] == ["global"]


def test_restoring_is_all_or_nothing(me, model):
    (suggestion,) = model.learn([typed("lint first")], LINT)
    me.ok("review", "dismiss", suggestion["id"])
    assert "zz" in me.refused("review", "restore", suggestion["id"], "zz")
    assert me.json("review", "list") == []


def test_lessons_on_one_subject_are_decided_together(me, model, terminal):
    subjects = {"Test first.": "tests", "Sign commits.": "git", "Mock nothing.": "tests", "Rebase often.": "git"}
    model.learn(
        [typed("all of it")], *({"message": 1, "form": "note", "lesson": k, "subject": v} for k, v in subjects.items())
    )
    assert [row["group"] for row in me.json("review", "list")] in (
        ["git"] * 2 + ["tests"] * 2,
        ["tests"] * 2 + ["git"] * 2,
    )
    me.ok("review", "dismiss", "--kind", "git")
    with terminal("review") as screen:
        screen.wait("Also on tests")
        screen.press("g")
        screen.wait("2 accepted, 0 waiting")
