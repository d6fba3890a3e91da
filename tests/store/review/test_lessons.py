import re

import pytest

from compounded.store.review import inbox_files
from support.machine import TOKEN, write
from support.model import LINT
from support.rules import Agent
from support.transcripts import ran, rejected, typed

FUTURE = "2099-01-01T00:00:00.000Z"
AGAIN = {"relation": "repeat", "known": "rule/lint-first"}
NOTE = {"message": 1, "lesson": "Keep the changelog short.", "name": "short-changelog", "form": "note"}


def test_a_rule_is_replayed_and_shows_the_persons_own_sentence(me, model):
    (suggestion,) = model.learn(rejected("git commit -m x", "no, lint first. Then go on"), LINT)
    assert (suggestion["kind"], suggestion["summary"]) == ("rule", LINT["lesson"])
    assert [(item["text"], item["via"], item["where"]) for item in suggestion["evidence"]] == [
        ("lint first", "rejection", "session past")
    ]
    assert suggestion["replay"] == {"sessions": 1, "fires": 1, "examples": ["git commit -m x"]}
    assert me.json("rule", "list") == []
    assert me.json("review", "list") == [suggestion]


def test_a_quote_that_the_model_made_up_is_not_shown_as_the_persons(model):
    (suggestion,) = model.learn(
        [typed(f"use {TOKEN} and be brief")],
        {**NOTE, "quote": "I said so"},
        {**LINT, "message": 9},
        {**LINT, "sure": 1},
    )
    assert suggestion["evidence"][0]["text"] == "use ghp_REDACTED and be brief"
    assert TOKEN not in model.prompts[0]


@pytest.mark.parametrize("trigger", [{}, {"command": ["git commit | x"]}, {"edit": ["*"], "adds": ["("]}])
def test_a_check_that_cannot_work_leaves_advice(model, trigger):
    (suggestion,) = model.learn([typed("lint first")], {**LINT, "trigger": trigger})
    assert (suggestion["kind"], suggestion["change"]["trigger"]["level"]) == ("rule", "advise")


def test_a_noisy_check_is_offered_as_advice_and_can_still_be_had(me, model):
    busy = [row for _ in range(20) for row in (typed("go"), *ran("Bash", command="git commit"))]
    (suggestion,) = model.learn([typed("lint first"), *busy], {**LINT, "signs": {"prompt": ["commit", "("]}})
    assert suggestion["change"]["trigger"] == {"level": "advise", "command": ["git commit"], "prompt": ["commit"]}
    assert "would interrupt too often" in me.ok("review", "list")
    me.ok("review", "accept", suggestion["id"], "--level", "remind")
    assert me.json("rule", "show", "lint-first")["needs-command"] == ["make lint"]


@pytest.mark.parametrize("commits, level", [(3, "remind"), (4, "advise")])
def test_the_first_few_breaches_are_no_noise_and_raised_advice_gets_its_check(me, model, commits, level):
    for number in range(commits):
        model.learn([typed("add a field"), *ran("Bash", command="git commit")], session=f"earlier-{number}")
    model.learn([typed("lint first")], {**LINT, "signs": {"command": ["git diff"]}})
    me.ok("review", "accept", "--all")
    assert me.json("rule", "show", "lint-first")["level"] == level
    raised = me.json("rule", "level", "lint-first", "block")
    assert (raised["command"], raised["needs-command"]) == (["git commit"], ["make lint"])


def test_only_a_found_lesson_is_filed_with_what_is_known_and_the_sessions_own_work(me, model):
    me.ok("rule", "add", "tabs", "Indent with tabs", "--edit", "*.go")
    work = [*ran("Read", file_path=str(me.cwd / "api/user.go")), *ran("Bash", command=f"mise run lint --key {TOKEN}")]
    model.learn([typed("add a field"), *work])
    assert model.filings == []
    model.learn(
        [typed("add one"), *work, *ran("mcp__linear__save", project="Troy"), typed("lint first")], NOTE, session="b"
    )
    assert all(
        part in model.filings[0] for part in ("rule/tabs: Indent with tabs", "api/user.go", "mise run lint", "Troy")
    )
    assert TOKEN not in model.filings[0]
    assert "tabs" not in model.prompts[0]


@pytest.mark.parametrize("sign", ["label", "trigger", "wording"])
def test_a_lesson_said_again_strengthens_one_suggestion(me, model, sign):
    (first,) = model.learn([typed("lint first")], LINT)
    same = {
        "label": {"relation": "repeat", "known": f"waiting/lint-first-{first['id'][:3]}"},
        "trigger": {"trigger": LINT["trigger"]},
        "wording": {"lesson": "Before committing, run make lint"},
    }
    model.learn([typed("did the checks pass?")], {**NOTE, **same[sign]}, session="second")
    (suggestion,) = me.json("review", "list")
    assert (suggestion["id"], suggestion["change"]["trigger"], len(suggestion["evidence"])) == (
        first["id"],
        LINT["trigger"],
        2,
    )
    assert "2 times, in 2 places" in me.ok("review")


def test_a_correction_is_offered_once_another_session_has_said_it(model):
    assert model.learn([typed("shorter?")], {**NOTE, "sure": 2, "kind": "rule"}) == []
    model.learn([typed("something else")], LINT, session="look")
    again = {**NOTE, "sure": 2, "relation": "repeat", "known": re.search(r"waiting/short\S+(?=:)", model.filings[0])[0]}
    (suggestion,) = model.learn([typed("too long")], again, session="second")
    assert [item["text"] for item in suggestion["evidence"]] == ["shorter?", "too long"]


@pytest.mark.parametrize("earlier", ["waits", "was dismissed", "holds"])
def test_words_alone_never_drop_the_opposite_lesson(me, model, earlier):
    (suggestion,) = model.learn([typed("tabs please")], {**NOTE, "lesson": "Prefer tabs over spaces."})
    if earlier != "waits":
        me.ok("review", "accept" if earlier == "holds" else "dismiss", suggestion["id"])
    (new,) = model.learn([typed("spaces now")], {**NOTE, "lesson": "Prefer spaces over tabs."}, session="second")
    assert (new["summary"], len(new["evidence"])) == ("Prefer spaces over tabs.", 1)


def test_a_reversal_replaces_the_old_rule_in_one_commit_that_why_explains(me, model):
    me.ok("rule", "add", "pnpm", "Use pnpm", "--command", "npm install")
    lesson = {**NOTE, "name": "npm", "lesson": "Use npm.", "relation": "reversal", "known": "rule/pnpm"}
    (suggestion,) = model.learn([typed("back to npm", timestamp=FUTURE)], lesson)
    assert "It replaces “Use pnpm”" in me.ok("review", "list")
    before = me.commits()
    me.ok("review", "accept", suggestion["id"])
    assert [row["name"] for row in me.json("rule", "list")] == ["npm"]
    assert me.commits() == before + 1
    assert "back to npm" in me.ok("why", "npm")
    assert "replaces “Use pnpm”" in me.ok("why", "npm")
    me.ok("undo")
    assert [row["name"] for row in me.json("rule", "list")] == ["pnpm"]


@pytest.mark.parametrize("why", ["it is for all projects", "it was reworded since"])
def test_a_reversal_leaves_a_rule_that_the_person_may_still_want(me, model, why):
    flags = ["--global"] if "all" in why else []
    me.ok("rule", "add", "pnpm", "Use pnpm", *flags)
    lesson = {**NOTE, "lesson": "Use npm.", "relation": "reversal", "known": "rule/pnpm-all" if flags else "rule/pnpm"}
    (suggestion,) = model.learn([typed("npm here")], lesson)
    if not flags:
        me.ok("rule", "edit", "pnpm", "--text", "Use pnpm in web/")
    me.ok("review", "accept", suggestion["id"])
    assert list(me.store.rglob("pnpm.md"))


def test_refinements_of_one_rule_are_one_suggestion_that_keeps_both(me, model):
    me.ok("rule", "add", "short", "Be short.", "--edit", "NEWS.md")
    for number, (words, glob) in enumerate([("Be short, in logs too.", "*.log"), ("Be short, in all.", "*.txt")]):
        lesson = {**NOTE, "relation": "refinement", "known": "rule/short", "text": words, "signs": {"edit": [glob]}}
        if not number:
            me.ok("rule", "level", "short", "advise")
        model.learn([typed(f"also {glob}")], lesson, session=str(number))
    assert "rule/short: Be short, in logs too." in model.filings[0]
    assert len(me.json("review", "accept", "--all")) == 1
    (rule,) = me.json("rule", "list")
    assert (rule["text"], rule["edit"]) == ("Be short, in all.", ["NEWS.md", "*.log", "*.txt"])


def test_advice_that_is_said_again_gets_its_check_and_the_record_shows_it(me, model):
    me.ok("review", "accept", model.learn([typed("lint first")], {**LINT, "trigger": {}})[0]["id"])
    (suggestion,) = model.learn(
        [typed("lint!", timestamp=FUTURE)], {**LINT, **AGAIN, "quote": "lint!"}, session="second"
    )
    me.ok("review", "accept", suggestion["id"])
    assert "from advise to remind" in suggestion["summary"]
    assert me.json("rule", "show", "lint-first")["level"] == "remind"
    assert "1 time before the rule, and 1 time since" in me.ok("rule", "show", "lint-first")
    assert "and 1 since" in me.ok()


def test_a_job_spelled_out_in_three_sessions_becomes_a_skill(me, model):
    job = {**NOTE, "name": "release", "kind": "procedure", "text": "Use when releasing.\n1. Tag.\n2. Push.\n3. Tell."}
    assert model.learn([typed("tag, push, tell")], job) == []
    model.learn([typed("something else")], {**NOTE, "relation": "none"}, session="look")
    job |= {"relation": "repeat", "known": re.search(r"waiting/\S+(?=:)", model.filings[0])[0]}
    assert model.learn([typed("tag it and so on")], job, session="second") == []
    (suggestion,) = model.learn([typed("tag it as ever")], job, session="third")
    me.ok("review", "accept", suggestion["id"])
    assert me.skill("release")["tier"] == "trusted"
    assert "2. Push." in me.skill("release")["content"]
    assert "tag it as ever" in me.ok("why", "release")


@pytest.mark.parametrize(("labels", "kinds"), [(["#1", "#2", "#3"], ["procedure"]), (["#1", "#2", "rule/none"], [])])
def test_lessons_that_are_the_steps_of_one_job_become_a_skill(model, labels, kinds):
    steps = [{**NOTE, "lesson": words} for words in ("Tag it.", "Push it.", "Tell the team.")]
    job = {"name": "release", "text": "Use when releasing.\n1. Tag.", "lessons": labels}
    assert [row["kind"] for row in model.learn([typed("how to")], *steps, jobs=[job]) if row["kind"] != "rule"] == kinds


def test_plain_advice_can_be_taken_without_asking(me, model):
    me.ok("config", "set", "learn.accept", "advice")
    waiting = model.learn([typed("three things")], NOTE, LINT, {**NOTE, "lesson": "Never copy code.", "judge": True})
    assert len(waiting) == 2
    assert [row["name"] for row in me.json("rule", "list")] == ["short-changelog"]
    me.ok("undo")
    assert me.json("rule", "list") == []


def test_tidy_gives_a_note_on_how_to_work_its_moment_and_asks_only_once(me, model):
    me.topic("short", "Keep the changelog short.", "Keep the changelog short.", "--type", "feedback")
    model.files({"number": 1, "relation": "new", "signs": {"edit": ["NEWS.md"]}})
    (suggestion,) = me.json("tidy")
    me.ok("tidy")
    me.ok("review", "accept", suggestion["id"])
    assert me.json("note", "list") == []
    assert me.json("rule", "list")[0]["edit"] == ["NEWS.md"]
    assert len(model.filings) == 1


def test_tidy_merges_the_advice_that_overflows_the_start(me, model):
    for name in ("a", "b", "c"):
        me.ok("rule", "add", name, f"{name} " * 450)
    model.files(
        {"number": 1, "relation": "new"}, {"number": 2, "relation": "refinement", "known": "#1", "text": "Both"}
    )
    me.ok("review", "accept", *(row["id"] for row in me.json("tidy")))
    assert sorted(row["text"][:4] for row in me.json("rule", "list")) == ["Both", "c c "]


def test_different_lessons_at_one_moment_stay_apart(model):
    bare = {**LINT, "trigger": {"command": ["git commit"]}}
    denial = {**bare, "name": "no", "lesson": "Do not run make lint before you commit."}
    assert len(model.learn([typed("two things")], bare, {**bare, **NOTE}, denial)) == 3


def test_a_rule_is_raised_only_by_words_that_came_after_it(me, model):
    me.ok("review", "accept", model.learn([typed("lint first")], LINT)[0]["id"])
    again = {**NOTE, **AGAIN}
    assert model.learn([typed("lint it")], again, session="older") == []
    for level in ("ask", "block"):
        (suggestion,) = model.learn([typed("lint!", timestamp=FUTURE)], again, session=level)
        me.ok("review", "accept", suggestion["id"])
        assert me.json("rule", "show", "lint-first")["level"] == level
    assert model.learn([typed("lint!!", timestamp=FUTURE)], again, session="last") == []


def test_a_preference_said_again_is_suggested_only_as_a_rule(me, model):
    me.ok("user", "add", "Run make lint before you commit")
    again = {**LINT, "relation": "repeat", "known": "preference/1"}
    assert model.learn([typed("lint first")], {**again, "trigger": {}}) == []
    me.ok("review", "accept", model.learn([typed("lint first")], again, session="second")[0]["id"])
    assert me.json("user", "show")["text"] == ""
    assert me.json("rule", "list")[0]["scope"] == "global"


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


def test_a_lesson_about_the_running_skill_revises_it(me, model):
    me.propose("deploy", "trusted")
    for number in range(2):
        rows = [*ran("Skill", skill="learned:deploy"), typed(f"tag it {number}")]
        lesson = {"message": 1, "form": "skill", "lesson": ["Tag the release.", "Warn the team."][number]}
        me.ok("review", "accept", model.learn(rows, lesson, session=str(number))[0]["id"])
    assert me.skill("deploy")["tier"] == "trusted"
    assert me.skill("deploy")["content"].endswith(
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


def _lesson(words, **entry):
    return {"message": 1, "lesson": words, "name": "new-one", "form": "rule", **entry}


def test_a_refinement_widens_a_check_and_never_disarms_it(me, model):
    me.ok("rule", "add", "safe", "No force", "--command", "git push --force*", "--level", "block")
    wider = _lesson("No force or clean", relation="refinement", known="rule/safe", check={"command": ["git clean*"]})
    model.learn([typed("and no git clean either", timestamp=FUTURE)], wider)
    me.ok("review", "accept", "--all")
    rule = me.json("rule", "show", "safe")
    assert (rule["command"], rule["level"]) == (["git push --force*", "git clean*"], "block")


def test_one_projects_words_leave_a_rule_for_all_projects_as_it_is_elsewhere(me, model):
    me.ok("rule", "add", "pnpm", "Use pnpm", "--command", "npm", "--level", "block", "--global")
    me.ok("rule", "add", "tests", "Write tests", "--global")
    reversal = _lesson("Use npm", relation="reversal", known="rule/pnpm-all", everywhere=False)
    detail = _lesson("Test the ledger", relation="refinement", known="rule/tests-all", everywhere=False, name="ledger")
    model.learn([typed("here use npm, and test the ledger", timestamp=FUTURE)], reversal, detail)
    me.ok("review", "accept", "--all")
    assert sorted(row["text"] for row in me.json("rule", "list")) == ["Test the ledger", "Use npm", "Write tests"]
    elsewhere = me.json("rule", "list", cwd=me.repository(me.home / "other"))
    assert sorted(row["text"] for row in elsewhere) == ["Use pnpm", "Write tests"]


def test_a_fact_about_the_person_replaces_its_line_and_becomes_no_rule(me, model):
    me.ok("user", "add", "Lives in Oslo")
    moved = _lesson("Lives in Lisbon", relation="reversal", known="preference/1", kind="person")
    model.learn([typed("I moved to Lisbon", timestamp=FUTURE)], moved)
    me.ok("review", "accept", "--all")
    assert "Lisbon" in me.ok("user", "show")
    assert "Oslo" not in me.ok("user", "show")
    assert not me.json("rule", "list")


def test_a_quote_under_the_wrong_number_is_traced_to_its_own_message(model):
    (suggestion,) = model.learn([typed("commit the rounding fix"), typed("no, lint first")], LINT)
    assert [item["text"] for item in suggestion["evidence"]] == ["lint first"]


def test_a_step_that_was_added_to_a_command_is_known_from_then_on(me, model):
    write(me.cwd / ".claude/commands/release.md", "Cut a release.\n" + "Take the next step.\n" * 30)
    step = {
        "message": 1,
        "quote": "always update the README",
        "lesson": "Bring the README up to date.",
        "name": "readme",
    }
    step |= {"form": "rule", "relation": "refinement", "known": "command/release"}
    model.learn([typed("always update the README for a release")], step)
    me.ok("review", "accept", "--all")
    model.learn([typed("always tag the release too")], {**NOTE, "quote": "always tag the release"}, session="later")
    assert "Bring the README up to date." in model.filings[-1]


def test_a_learned_rule_lets_through_the_very_command_that_the_person_types(me, model):
    check = {"command": ["gh pr merge"], "unless-asked": ["merge it"]}
    lesson = {**LINT, "quote": "never merge", "lesson": "Never merge.", "trigger": check, "relation": "new"}
    model.learn([typed("never merge yourself")], lesson)
    me.ok("review", "accept", "--all")
    call = {"tool_name": "Bash", "tool_input": {"command": "gh pr merge 255 --squash"}}
    assert me.hook("PreToolUse", "unasked", **call)["hookSpecificOutput"]["permissionDecision"] == "deny"
    me.hook("UserPromptSubmit", prompt="gh pr merge 255 --squash")
    assert "permissionDecision" not in me.hook("PreToolUse", **call).get("hookSpecificOutput", {})
