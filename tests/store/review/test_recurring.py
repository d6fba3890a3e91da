"""What recurs across sessions: the person's habits and routines, and the agent's mistakes."""

import re

import pytest

from support.machine import write
from support.model import found
from support.rules import Agent
from support.transcripts import ran, save, typed

HABIT = {"message": 1, "quote": "the changelog", "lesson": "Update the changelog.", "form": "rule", "sure": 1}


def past(me, name, *rows):
    folder = me.config / "projects" / re.sub(r"[\W_]", "-", str(me.cwd))
    return save(folder / f"{name}.jsonl", *({**row, "cwd": str(me.cwd)} for row in rows)) or folder / f"{name}.jsonl"


def test_a_habit_needs_three_sessions_whose_quotes_are_really_there(me, model):
    for number in range(2):
        model.learn([typed(f"fix bug {number}, changelog too")], session=f"s{number}")
    invented = [{"message": number, "quote": "always write a changelog"} for number in (2, 3)]
    entry = {**HABIT, "kind": "rule"}
    assert model.learn([typed("and the changelog")], {**entry, "also": invented}, session="s2") == []
    assert "fix bug 0, changelog too" in model.prompts[0]
    real = [{"message": 99, "quote": f"bug {number}, changelog"} for number in range(2)]
    (suggestion,) = model.learn([typed("the changelog as well")], {**entry, "also": real}, session="s3")
    assert len({item["where"] for item in suggestion["evidence"]}) == 3


def test_a_routine_is_drafted_from_its_runs_and_kept_to_the_project(me, model):
    for number in range(3):
        past(
            me,
            f"s{number}",
            typed(f"comments came on {number}"),
            *ran("Bash", command="gh pr view"),
            typed("reply too"),
        )
    also = [{"message": 0, "quote": f"came on {number}"} for number in range(3)]
    reply = {"lessons": [], "procedures": [{"message": 1, "lesson": "Work through the comments.", "also": also}]}
    skill = {"skill": "1. Run gh pr view.\n2. Reply.", "description": 'Use when "comments came".'}
    model.answers({"structured_output": reply}, {"structured_output": skill})
    model.files({"number": 1, "relation": "new", "kind": "procedure", "name": "comments"})
    me.ok("learn")
    assert model.prompts[1].count("ran: gh pr view\nuser: reply too") == 3
    me.ok("review", "accept", "--kind", "procedure")
    assert "2. Reply." in me.skill("comments")["content"]
    assert me.skill("comments")["project"]


def test_sessions_wait_for_each_other_unless_one_sets_a_rule(hooked, model):
    me = hooked

    def live(name, words):
        fields = {"transcript_path": str(past(me, name, typed(words)))}
        for event in ("SessionStart", "SessionEnd"):
            me.hook(event, name, **fields)
        return len(model.prompts)

    assert [live(f"s{number}", f"build part {number}") for number in range(8)] == [1, 2, 2, 2, 2, 2, 3, 3]
    assert live("rule", "from now on use pnpm") == 4
    assert "build part 7" in model.prompts[-1]


def test_a_mistake_is_found_without_a_model_and_its_cause_is_mended(me):
    me.repository()
    instructions = write(me.cwd / "CLAUDE.md", "# Tests\r\nRun `wrap bun test` first.\r\n")
    wrong = ran("Bash", "Exit code 2\nerror: unrecognized subcommand 'bun'", True, command="wrap bun test")
    work = ran("Bash", "Exit code 1\nFAILED test_a", True, command="pytest")
    for number in range(3):
        assert me.json("learn", "--no-model") == []
        past(me, f"s{number}", typed("go"), *wrong, *ran("Bash", command="bun test"), *work, *ran("Bash", command="ls"))
    (suggestion,) = me.json("learn", "--no-model")
    assert suggestion["summary"].endswith("Run it without `wrap`.")
    assert "CLAUDE.md:2" in me.ok("review", "list")
    me.ok("review", "accept", suggestion["id"])
    assert instructions.read_bytes() == b"# Tests\r\nRun `bun test` first.\r\n"
    assert me.json("rule", "list")[0]["command"] == ["wrap bun"]
    me.ok("undo")
    me.ok("review", "dismiss", "--all")
    assert me.json("learn", "--no-model") == []


def test_a_check_is_raised_only_where_it_was_broken_and_the_person_objects(me, model):
    me.ok("rule", "add", "lease", "Push with a lease", "--command", "git push --force")
    again = {**HABIT, "sure": 3, "relation": "repeat", "known": "rule/lease"}
    said, pushed = typed("use a lease", timestamp="2099-01-01T00:00:00Z"), ran("Bash", command="git push --force")
    assert model.learn([*pushed, said], {**again, "complaint": False}, session="a") == []
    assert model.learn([{**said, "uuid": "b"}], again, session="b") == []
    assert [row["kind"] for row in model.learn([*pushed, {**said, "uuid": "c"}], again, session="c")] == ["level"]


def test_a_partial_reversal_keeps_the_rest_and_a_learned_rule_lets_through_what_is_asked_for(hooked, model):
    me = hooked
    me.ok("rule", "add", "prs", "Open drafts, and link the issue.", "--level", "advise")
    entry = {**HABIT, "sure": 3, "relation": "reversal", "known": "rule/prs", "text": "Open no PR unasked."}
    model.learn([typed("no PRs")], {**entry, "keeps": "Link the issue.", "trigger": {"command": ["gh pr create"]}})
    me.ok("review", "accept", "--all")
    assert [rule["text"] for rule in me.json("rule", "list")] == ["Open no PR unasked. Link the issue."]
    call = {"tool_name": "Bash", "tool_input": {"command": "gh pr create"}}
    for words, is_held in (("fix the bug", True), ("create a PR", False)):
        me.hook("UserPromptSubmit", prompt=words)
        assert ("hookSpecificOutput" in me.hook("PreToolUse", **call)) == is_held


def test_advice_is_retired_when_the_person_asks_otherwise_and_moments_move_unasked(me, model):
    me.ok("rule", "add", "no-ci", "Do not run CI", "--level", "advise", "--prompt", "ci")
    entry = {**HABIT, "sure": 3, "relation": "repeat", "known": "rule/no-ci", "signs": {"edit": ["src/**"]}}
    assert model.learn([typed("no CI")], entry, session="first") == []
    assert me.json("rule", "list")[0]["edit"] == ["src/**"]
    assert "no CI" not in me.store_git("log")
    for number in range(2):
        save(me.home / f"sessions/{number}.jsonl", typed(f"run CI on {number}", timestamp="2099-01-01T00:00:00Z"))
    also = [{"message": number + 1, "quote": f"CI on {number}"} for number in range(2)]
    model.answers({"structured_output": {"lessons": [], "unwanted": [{"rule": "rule/no-ci", "also": also}]}}, found())
    me.ok("learn", "--transcripts", me.home / "sessions")
    me.ok("review", "accept", "--kind", "retire")
    assert me.json("rule", "list") == []


def mistake(me, wrong, error, right):
    for number in range(3):
        past(
            me,
            f"s{number}",
            typed("go"),
            *ran("Bash", f"Exit code 1\n{error}", True, command=wrong),
            *ran("Bash", command=right),
        )
    return me.json("learn", "--no-model")


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("python manage.py test", "python3 manage.py test"), ("pytest tests -q", "uv run pytest tests -q")],
)
def test_a_mistakes_check_lets_its_remedy_through_and_only_the_command_is_mended(hooked, wrong, right):
    hooked.repository()
    instructions = write(hooked.cwd / "CLAUDE.md", f"A python project with pytest. Run `{wrong}`.\n")
    (suggestion,) = mistake(hooked, wrong, f"bash: {wrong.split()[0]}: command not found", right)
    hooked.ok("review", "accept", suggestion["id"])
    assert [Agent(hooked).bash(command) for command in (wrong, right)] == ["deny", "ran"]
    assert instructions.read_text() == f"A python project with pytest. Run `{right}`.\n"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("git push", "git push --force"), ("git commit", "git commit --no-verify"), ("mysql shop", "mysql -pXk29fj shop")],
)
def test_a_way_round_a_guard_and_a_password_are_no_remedies(me, wrong, right):
    assert mistake(me, wrong, "error: denied", right) == []
