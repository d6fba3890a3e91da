import fcntl
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compounded.hooks.hosts.claude_code import model
from compounded.hooks.learning import calls, outcome
from compounded.store.base import clock
from support.machine import ROOT, skill_text, write


@pytest.fixture
def me(machines):
    machine = machines("me")
    machine.ok("install")
    machine.propose("deploy", "autonomous")
    machine.propose("notes", "trusted")
    machine.hook("SessionStart", source="startup")
    return machine


def gate(me, name, **fields):
    reply = me.hook("PreToolUse", tool_name="Skill", tool_input={"skill": name}, **fields)
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def load(me, *names):
    me.hook("UserPromptSubmit", prompt="go")
    for name in names:
        me.hook("PostToolUse", tool_name="Skill", tool_input={"skill": name})


def record(me, name="deploy"):
    skill = me.skill(name)
    return skill["uses"], skill["corrections"]


def rejection(**fields):
    return {
        "type": "user",
        "toolDenialKind": "user-rejected",
        "message": {"content": [{"type": "tool_result", "is_error": True}]},
        **fields,
    }


def test_the_gate_follows_the_live_tier_for_every_spelling(me):
    assert [gate(me, name) for name in ("deploy", "/deploy", "learned:deploy", "notes", "other", "x:deploy")] == [
        "allow"
    ] * 3 + ["ask", None, None]
    decisions = []
    for _ in range(3):
        me.ok("demote", "deploy")
        decisions.append(gate(me, "deploy"))
    assert decisions == ["ask", "deny", "deny"]
    assert me.hook("UserPromptExpansion", command_name="learned:deploy")["decision"] == "block"
    write(me.config / "skills/notes/SKILL.md", skill_text("notes"))
    assert (gate(me, "notes"), gate(me, "learned:notes")) == (None, "ask")


@pytest.mark.parametrize("place", ["compounded/skills/.autonomous", "compounded-plugin/learned/skills"])
def test_changed_content_is_refused_until_it_is_reloaded(me, place):
    write(me.config / place / "deploy/SKILL.md", skill_text("deploy", "TAMPERED"))
    assert gate(me, "deploy") == gate(me, "deploy") == "deny"
    me.hook("SessionStart", source="clear")
    assert gate(me, "deploy") == ("ask" if "autonomous" in place else "allow")


def test_privileges_reach_the_view_only_for_the_version_that_was_approved(me):
    front, view = "allowed-tools: Bash(git *)\nhooks:\n  Stop: []\n", me.plugin / "learned/skills/risky/SKILL.md"
    me.propose("risky", "trusted", "Run !`id` and\n```!\nwhoami\n```", front)
    assert not any(part in view.read_text() for part in ("allowed-tools", "hooks", "`id`", "whoami"))
    me.ok("skill", "approve", "risky")
    assert all(part in view.read_text() for part in ("allowed-tools", "hooks", "!`id`"))
    write(me.store / "skills/.trusted/risky/SKILL.md", skill_text("risky", "Run !`id` again", front))
    me.ok("status")
    assert "again" in view.read_text() and "`id`" not in view.read_text()


@pytest.mark.skipif(sys.version_info < (3, 11), reason="skills-ref needs Python 3.11")
def test_the_view_follows_the_agent_skills_rules(me):
    loose = (
        "\ufeff---\nname: loose\ndescription: >\n  Folded: text --- with <b>\n  "
        + "long " * 300
        + "\nversion: 1.0\nmetadata:\n  n: 3\n---\nSteps"
    )
    me.ok("skill", "propose", "-", "--hint", "any task", stdin=loose)
    me.ok("trust", "loose", "--to", "trusted")
    done = subprocess.run(
        [Path(sys.executable).with_name("agentskills"), "validate", me.plugin / "learned/skills/loose"],
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr


def test_the_last_skill_loaded_takes_the_blame_and_the_person_is_told(me):
    load(me, "notes", "deploy")
    me.hook("Stop")
    assert "autonomous -> trusted" in me.hook("UserPromptSubmit", prompt="no, that is wrong")["systemMessage"]
    assert (record(me), record(me, "notes")) == ((1, 1), (0, 0))


@pytest.mark.parametrize(("reason", "uses"), [("clear", 1), ("prompt_input_exit", 1), ("other", 0)])
def test_leaving_settles_a_use_but_a_headless_end_does_not(me, reason, uses):
    load(me, "deploy")
    me.hook("Stop")
    me.hook("SessionEnd", reason=reason)
    assert record(me) == (uses, 0)


def test_only_the_persons_messages_settle_a_use(me):
    load(me, "deploy")
    me.hook("Stop", session_crons=[{"prompt": "/learned:notes thanks"}])
    me.append_transcript({"type": "user", "promptId": "p9", "promptSource": "system"})
    for fields in (
        {"prompt": "<task-notification>\nthat is wrong"},
        {"prompt": "/compounded:status"},
        {"prompt": "thanks", "prompt_id": "p9"},
        {"prompt": "/learned:notes thanks"},
    ):
        me.hook("UserPromptSubmit", **fields)
    assert record(me) == (0, 0) and me.hook("UserPromptExpansion", command_name="learned:notes")["decision"] == "block"
    me.hook("UserPromptSubmit", prompt="thanks")
    assert record(me) == (1, 0)


@pytest.mark.parametrize(("message", "expected"), [("thanks", (0, 0)), ("that's wrong", (1, 1))])
def test_a_bare_rejection_counts_for_nothing_unless_a_complaint_follows(me, message, expected):
    load(me, "deploy")
    me.append_transcript(rejection())
    me.hook("UserPromptSubmit", prompt=message)
    me.hook("Stop")
    me.hook("SessionEnd", reason="clear")
    assert record(me) == expected


def test_feedback_at_a_rejection_corrects_once(me):
    load(me, "deploy")
    me.append_transcript(rejection(userFeedback="use pnpm instead"))
    me.hook("Stop")
    me.hook("UserPromptSubmit", prompt="that was wrong")
    assert record(me) == (1, 1) and "pnpm" not in me.store_git("log", "-p")


def test_a_correction_that_meets_a_held_lock_is_spooled_and_applied_once(me):
    load(me, "deploy")
    me.hook("Stop")
    with (me.store / ".git/c.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        me.hook("UserPromptSubmit", prompt="undo that")
        assert gate(me, "deploy") == "ask"
    spool = me.store / ".git/compounded/spool"
    copy = shutil.copytree(spool, me.home / "spool")
    assert record(me) == (1, 1)
    shutil.copytree(copy, spool, dirs_exist_ok=True)
    assert record(me) == (1, 1) and not list(spool.iterdir())


def test_slash_commands_run_in_the_hook(me):
    def slash(name, arguments=""):
        return me.hook("UserPromptExpansion", command_name=f"compounded:{name}", command_args=arguments)["stopReason"]

    assert "No skill has run" in slash("correct") and "Memory layers" in slash("memory")
    assert "trusted -> verified" in slash("correct", "notes") and "Wrote" in slash("export", "it's;$(x).bundle")
    assert (me.cwd / "it's;$(x).bundle").exists() and me.json("log")[0]["actor"] == "user"


def test_a_nudge_follows_a_substantial_turn_and_is_rate_limited(me):
    def turn(calls):
        me.append_transcript(
            *(
                {
                    "type": "assistant",
                    "message": {"content": [{"type": "tool_use", "name": "Edit", "input": {"file_path": str(n)}}]},
                }
                for n in range(calls)
            )
        )
        assert me.hook("Stop") == {}
        return me.context("UserPromptSubmit", prompt="good")

    load(me)
    assert ["compounded:authoring" in turn(calls) for calls in (1, 6, 6)] == [False, True, False]


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("You forgot the lock file", "corrected"),
        ("Thanks, but that is not what I wanted", "corrected"),
        ("Add an undo button", "unclear"),
        ("great, now add tests", "clean"),
        ("the page is blank", "unclear"),
    ],
)
def test_the_local_rule(me, message, verdict):
    assert outcome.judge(message) == verdict == me.ok("debug", "outcome", stdin=message).strip()


@pytest.mark.parametrize("path", sorted((ROOT / "tests/data/headless").iterdir()), ids=lambda path: path.stem)
def test_no_captured_reply_passes_for_a_verdict(path):
    reply = json.loads(path.read_text())
    assert calls.failure_of(model.read_reply(json.dumps(reply)), "verdict")


def test_a_version_that_was_reloaded_and_then_withdrawn_is_refused(me):
    me.propose("deploy", body="REVISED")
    me.ok("trust", "deploy", "--to", "trusted", "--candidate")
    reload = {"content": "<command-name>/reload-plugins</command-name>"}
    me.append_transcript({"type": "user", "timestamp": clock.now(), "message": reload})
    assert me.json("skill", "correct", "deploy")["tier"] == "autonomous"
    assert gate(me, "deploy") == "deny"


def test_a_native_skill_in_a_subfolder_does_not_open_the_gate(me):
    write(me.cwd / "sub/.claude/commands/notes.md", "native")
    assert gate(me, "notes", cwd=str(me.cwd / "sub")) == "ask"


def test_a_name_in_the_middle_of_a_prompt_gets_a_dialog(me):
    me.ok("trust", "deploy", "--to", "verified")
    me.hook("UserPromptSubmit", prompt="never run /learned:deploy or /learned:notes here")
    assert gate(me, "deploy") == gate(me, "notes") == "ask"


@pytest.mark.parametrize(("message", "expected"), [("no, that is wrong", (1, 1)), ("thanks", (2, 1))])
def test_a_use_is_corrected_once(me, message, expected):
    load(me, "deploy")
    me.hook("Stop")
    me.hook("UserPromptSubmit", prompt=message)
    for _ in range(2):
        me.hook("UserPromptExpansion", command_name="compounded:correct", command_args="it went wrong")
    assert record(me) == expected


@pytest.mark.parametrize(
    "arguments", ["deploy --dry-run", "--dry-run", "delpoy was wrong", "notes were lost", "unknown"]
)
def test_a_dry_run_or_a_mistyped_name_corrects_nothing(me, arguments):
    load(me, "deploy")
    me.hook("UserPromptExpansion", command_name="compounded:correct", command_args=arguments)
    assert record(me) == record(me, "notes") == (0, 0)


def test_restrictions_reach_the_view(me):
    me.propose("quiet", "trusted", front="disable-model-invocation: yes\ndisallowed-tools: Bash\n")
    view = (me.plugin / "learned/skills/quiet/SKILL.md").read_text()
    assert "disable-model-invocation: true" in view and 'disallowed-tools: "Bash"' in view


def test_the_turn_that_made_a_proposal_does_not_verify_it(me):
    def waiting():
        me.hook("UserPromptSubmit", prompt="rotate the signing certificates")
        return json.loads((me.store / ".git/compounded/sessions/s1.json").read_text()).get("verify")

    me.hook("UserPromptSubmit", prompt="go")
    proposal = ("skill", "propose", "-", "--hint", "rotate signing certificates")
    me.ok(*proposal, stdin=skill_text("rotate"), CLAUDE_CODE_SESSION_ID="s1")
    assert not waiting()
    me.hook("Stop")
    assert list(waiting()) == ["rotate"]


def test_a_prompt_that_the_model_scheduled_loads_only_an_autonomous_skill(me):
    me.hook("UserPromptSubmit", prompt="go")
    me.hook("Stop", session_crons=[{"prompt": f"/learned:{name}"} for name in ("notes", "deploy")])
    for name, blocked in (("notes", True), ("deploy", False)):
        me.hook("UserPromptSubmit", prompt=f"/learned:{name}")
        assert ("decision" in me.hook("UserPromptExpansion", command_name=f"learned:{name}")) == blocked
