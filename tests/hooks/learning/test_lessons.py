import pytest

from compounded.store.lessons import inbox_files
from support.machine import TOKEN
from support.model import LINT
from support.rules import Agent
from support.transcripts import ran, rejected, typed

FUTURE = "2099-01-01T00:00:00.000Z"
NOTE = {"message": 1, "lesson": "Keep the changelog short.", "name": "short-changelog", "form": "note"}


def test_a_rule_is_replayed_and_shows_the_persons_own_sentence(me, model):
    (one,) = model.learn(rejected("git commit -m x", "no, lint first. Then go on"), LINT)
    assert (one["kind"], one["summary"]) == ("rule", LINT["lesson"])
    assert [(item["text"], item["via"], item["where"]) for item in one["evidence"]] == [
        ("lint first", "rejection", "session past")
    ]
    assert one["replay"] == {"sessions": 1, "fires": 1, "examples": ["git commit -m x"]}
    assert me.json("rule", "list") == [] and me.json("review", "list") == [one]


def test_a_quote_that_the_model_made_up_is_not_shown_as_the_persons(model):
    (one,) = model.learn(
        [typed(f"use {TOKEN} and be brief")],
        {**NOTE, "quote": "I said so"},
        {**LINT, "message": 9},
        {**LINT, "sure": 1},
    )
    assert one["evidence"][0]["text"] == "use ghp_REDACTED and be brief" and TOKEN not in model.prompts[0]


@pytest.mark.parametrize(
    "trigger", [{}, {"command": ["git commit | x"]}, {"edit": ["*"], "adds": ["("]}, {"command": ["ls"]}]
)
def test_a_trigger_that_cannot_work_or_fires_on_everything_leaves_a_note(model, trigger):
    busy = [row for _ in range(60) for row in ran("Bash", command="ls")]
    assert [one["kind"] for one in model.learn([typed("lint first"), *busy], {**LINT, "trigger": trigger})] == ["note"]


@pytest.mark.parametrize("sign", ["label", "trigger", "wording"])
def test_a_lesson_said_again_strengthens_one_suggestion(me, model, sign):
    (first,) = model.learn([typed("lint first")], LINT)
    same = {
        "label": {"same_as": f"waiting/{first['id']}"},
        "trigger": {"trigger": LINT["trigger"]},
        "wording": {"lesson": "Before committing, run make lint"},
    }
    model.learn([typed("did the checks pass?")], {**NOTE, **same[sign]}, session="second")
    (one,) = me.json("review", "list")
    assert (one["id"], one["kind"], len(one["evidence"])) == (first["id"], "rule", 2)
    assert LINT["lesson"] in model.prompts[0] and "2 times, in 2 places" in me.ok("review")


def test_different_lessons_at_one_moment_stay_apart(model):
    bare = {**LINT, "trigger": {"command": ["git commit"]}}
    denial = {**bare, "name": "no", "lesson": "Do not run make lint before you commit."}
    assert len(model.learn([typed("two things")], bare, {**bare, **NOTE}, denial)) == 3


def test_a_rule_is_raised_only_by_words_that_came_after_it(me, model):
    me.ok("review", "accept", model.learn([typed("lint first")], LINT)[0]["id"])
    again = {**NOTE, "same_as": "rule/lint-first"}
    assert model.learn([typed("lint it")], again, session="older") == []
    for level in ("ask", "block"):
        (one,) = model.learn([typed("lint!", timestamp=FUTURE)], again, session=level)
        me.ok("review", "accept", one["id"])
        assert me.json("rule", "show", "lint-first")["level"] == level
    assert model.learn([typed("lint!!", timestamp=FUTURE)], again, session="last") == []


def test_a_preference_said_again_is_suggested_only_as_a_rule(me, model):
    me.ok("user", "add", "Run make lint before you commit")
    assert model.learn([typed("lint first")], {**LINT, "form": "preference", "trigger": {}}) == []
    assert [one["kind"] for one in model.learn([typed("lint first")], LINT, session="second")] == ["rule"]


@pytest.mark.parametrize(
    ("words", "again"),
    [
        ("lint first", NOTE),
        ("other words", {**NOTE, "trigger": LINT["trigger"]}),
        ("other words", {**NOTE, "lesson": "Before committing, run make lint"}),
    ],
)
def test_a_dismissed_lesson_does_not_return_and_soon_leaves_no_text(me, model, words, again, monkeypatch):
    me.ok("review", "dismiss", model.learn([typed("lint first")], LINT)[0]["id"])
    monkeypatch.setattr(inbox_files, "_UNDO_DAYS", 0)
    assert model.learn([typed(words)], again, session="second") == []
    assert not [path for path in me.store.rglob("*") if path.is_file() and b"lint" in path.read_bytes()]
    assert len(model.learn([typed("be brief")], NOTE, session="third")) == 1


def test_a_lesson_about_the_running_skill_becomes_its_candidate(me, model):
    me.propose("deploy", "trusted")
    for number in range(2):
        rows = [*ran("Skill", skill="learned:deploy"), typed(f"tag it {number}")]
        lesson = {"message": 1, "form": "skill", "lesson": ["Tag the release.", "Warn the team."][number]}
        me.ok("review", "accept", model.learn(rows, lesson, session=str(number))[0]["id"])
    assert "Tag" not in me.skill("deploy")["content"] and me.skill("deploy")["tier"] == "trusted"
    assert me.json("skill", "show", "deploy", "--candidate")["content"].endswith(
        "BODY_deploy\n\n## Corrections from the person\n\n- Tag the release.\n- Warn the team.\n"
    )


def test_a_rule_overridden_three_times_running_is_suggested_one_level_down(hooked):
    hooked.ok("rule", "add", "no-push", "Do not push", "--command", "git push", "--level", "ask")
    for number, agrees in enumerate([True, True, False, True, True, True]):
        assert hooked.json("review", "list") == []
        Agent(hooked, f"s{number}").bash("git push", agrees=agrees)
        hooked.hook("SessionEnd", f"s{number}")
    hooked.ok("review", "accept", "--all")
    assert hooked.json("rule", "show", "no-push")["level"] == "remind"
