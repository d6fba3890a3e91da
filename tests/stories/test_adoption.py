"""The person's own skills are tracked where they lie. They are written to only on a yes."""

import itertools
import shutil
import subprocess

import pytest

from support.folders import files_in
from support.machine import ROOT, TOKEN, skill_text, write


@pytest.fixture
def skills(me):
    """A skill with a script and an empty folder, and a link to one among the dotfiles."""
    me.ok("config", "set", "autoBackup", "false")
    me.ok("install")
    skills = me.config / "skills"
    write(skills / "plain/SKILL.md", skill_text("plain", "!`date`"), 0o640)
    write(skills / "plain/bin/go.sh", "#!/bin/sh\n", 0o750)
    (skills / "plain/out").mkdir()
    write(me.home / "dotfiles/linked/SKILL.md", skill_text("linked"))
    (skills / "linked").symlink_to(me.home / "dotfiles/linked")
    return skills


@pytest.fixture
def adopted(me, skills):
    me.ok("skill", "adopt", "--all")
    return skills


def decision(me, name, session="s1"):
    me.hook("SessionStart", session, source="startup")
    reply = me.hook("PreToolUse", session, tool_name="Skill", tool_input={"skill": name})
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def waiting(me):
    return [row["action"] for row in me.json("review", "list")]


@pytest.mark.parametrize("then", [("status",), ("undo",), ("uninstall", "--yes"), ("skill", "remove", "plain")])
def test_adoption_and_its_end_change_no_file_and_make_no_copy(me, skills, then):
    before = files_in(skills)
    me.ok("install")
    me.ok("review", "accept", "--all")
    assert decision(me, "plain") is None
    assert list(me.plugin.glob("learned/skills/*")) == []
    me.ok(*then)
    assert files_in(skills) == before
    assert (skills / "linked").is_symlink()


def test_a_skills_folder_that_other_agents_share_keeps_its_files(me):
    shared = write(me.home / ".agents/skills/ship/SKILL.md", skill_text("ship"))
    me.ok("install", "--host", "codex")
    (me.config / "skills").symlink_to(me.home / ".agents/skills")
    me.ok("skill", "adopt", "--all")
    assert shared.read_text() == skill_text("ship")
    assert not (me.home / ".codex/skills/ship").exists()


def test_an_agent_that_lacks_the_skill_gets_a_copy(me, adopted):
    me.ok("install", "--host", "codex")
    assert "BODY_linked" in (me.home / ".codex/skills/linked/SKILL.md").read_text()


def test_what_a_manager_installs_over_it_is_one_more_version(me, adopted):
    write(me.home / "elsewhere/linked/SKILL.md", skill_text("linked", "NEW STEP"))
    (adopted / "linked").unlink()
    (adopted / "linked").symlink_to(me.home / "elsewhere/linked")
    assert decision(me, "linked") is None
    assert len(me.json("skill", "versions", "linked")) == 2
    assert "NEW STEP" in me.skill("linked")["content"]


def test_a_bare_undo_passes_over_the_persons_own_edit(me, adopted):
    me.ok("note", "Staging is reset at two")
    write(adopted / "plain/SKILL.md", skill_text("plain", "BY HAND"))
    me.ok("undo")
    assert me.json("note", "list") == []
    assert "BY HAND" in (adopted / "plain/SKILL.md").read_text()


def test_a_skill_that_the_person_deleted_is_offered_to_no_agent(me, adopted):
    me.ok("install", "--host", "codex")
    shutil.rmtree(adopted / "plain")
    assert decision(me, "plain") is None
    me.ok("install", "--host", "codex")
    assert list(me.home.glob(".c*/**/learned/skills/plain")) == []


@pytest.mark.parametrize("event", ["PostToolUse", "UserPromptExpansion"])
def test_a_use_is_recorded(me, adopted, event):
    me.hook("SessionStart", source="startup")
    me.hook(event, tool_name="Skill", tool_input={"skill": "plain"}, tool_use_id="t1", command_name="plain")
    me.hook("Stop")
    me.hook("UserPromptSubmit", prompt="thanks")
    assert me.skill("plain")["uses"] == 1


@pytest.mark.parametrize(("tier", "expected"), [("trusted", "ask"), ("verified", "deny"), ("rejected", "deny")])
def test_a_demotion_holds_through_an_edit_and_another_adoption(me, adopted, tier, expected):
    me.ok("skill", "trust", "plain", "--to", tier)
    assert decision(me, "plain") == expected
    write(adopted / "plain/SKILL.md", skill_text("other-name", "EDITED"))
    me.ok("skill", "adopt", "--all")
    assert decision(me, "plain", "s2") == expected
    assert decision(me, "other-name", "s3") == expected


def test_a_projects_demoted_skill_does_not_hold_back_another_projects_of_that_name(me, skills):
    me.repository()
    me.ok("skill", "adopt", write(me.cwd / ".claude/skills/ship/SKILL.md", skill_text("ship")))
    me.ok("skill", "demote", "ship")
    assert decision(me, "ship") == "ask"
    me.cwd = me.repository(me.home / "second")
    write(me.cwd / ".claude/skills/ship/SKILL.md", skill_text("ship"))
    assert decision(me, "ship", "s2") is None


def test_a_correction_takes_nothing_away_and_offers_a_demotion(me, adopted):
    for _ in range(3):
        me.ok("skill", "correct", "plain")
    assert decision(me, "plain") is None
    assert waiting(me) == ["demote skill"]
    me.ok("review", "accept", "--all")
    assert decision(me, "plain", "s2") == "ask"


def test_a_correction_with_words_is_written_on_a_yes_and_undo_takes_it_out(me, adopted):
    before = files_in(adopted)
    me.ok("skill", "correct", "plain", "--reason", "Tag it first")
    assert files_in(adopted) == before
    me.ok("review", "accept", "--all")
    assert "Tag it first" in (adopted / "plain/SKILL.md").read_text()
    assert waiting(me) == []
    me.ok("undo")
    assert files_in(adopted) == before


def test_the_agents_revision_waits_for_the_person_and_deletes_no_file(me, adopted):
    me.propose("plain", body="NEWER STEPS", hint="ship the kestrel release")
    me.hook("UserPromptSubmit", "s2", prompt="ship the kestrel release")
    assert "verify" not in (me.store / ".git/compounded/sessions/s2.json").read_text()
    assert "+NEWER STEPS" in me.ok("review", "list")
    me.ok("review", "accept", "--all")
    assert (adopted / "plain/SKILL.md").read_text() == skill_text("plain", "NEWER STEPS")
    assert (adopted / "plain/bin/go.sh").exists()
    me.ok("skill", "rollback", "plain")
    assert (adopted / "plain/SKILL.md").read_text() == skill_text("plain", "!`date`")


def test_a_version_from_another_machine_waits_for_a_yes(me, other, adopted):
    me.send_to(other)
    other.ok("skill", "correct", "linked", "--reason", "Tag it first")
    other.ok("review", "accept", "--all")
    other.send_to(me)
    me.hook("SessionStart", source="startup")
    assert (adopted / "linked/SKILL.md").read_text() == skill_text("linked")
    assert waiting(me) == ["write skill"]
    me.ok("review", "accept", "--all")
    assert "Tag it first" in (me.home / "dotfiles/linked/SKILL.md").read_text()


def test_an_edit_with_a_secret_is_neither_committed_nor_overwritten(me, adopted):
    me.ok("skill", "correct", "plain", "--reason", "Tag it first")
    edited = write(adopted / "plain/SKILL.md", skill_text("plain", f"Use {TOKEN}"))
    assert "got no version" in me.hook("SessionStart", source="startup")["systemMessage"]
    assert "left as it is" in me.run("review", "accept", "--all").err
    assert TOKEN in edited.read_text()
    assert TOKEN not in me.store_git("log", "-p")


def test_a_purged_text_stays_in_the_persons_folder_and_is_not_committed_again(me, skills):
    write(skills / "plain/door.txt", "the door word is marmoset4471")
    me.ok("skill", "adopt", "--all")
    assert str(skills / "plain") in me.ok("purge", "--text", "marmoset4471", "--yes")
    write(skills / "plain/SKILL.md", skill_text("plain", "EDITED"))
    me.hook("SessionStart", source="startup")
    assert "marmoset4471" in (skills / "plain/door.txt").read_text()
    assert "marmoset4471" not in me.store_git("log", "-p")


@pytest.mark.parametrize("fault", ["EVERY_WRITE", "FULL_DISK"])
def test_a_revision_that_is_cut_short_is_offered_until_it_is_whole(me, adopted, fault):
    write(me.cwd / "plain/SKILL.md", skill_text("plain", "NEWER STEPS"))
    write(me.cwd / "plain/bin/go.sh", "newer", 0o755)
    me.ok("skill", "propose", me.cwd / "plain", "--hint", "a task")
    me.settle()
    before = shutil.copytree(me.config, me.home / "before", symlinks=True)
    for step in itertools.count(1):
        script = [me.python, ROOT / "tests/support/crash.py", str(step), "review", "accept", "--all"]
        code = subprocess.run(script, env={**me.env, fault: "1"}, cwd=me.cwd, capture_output=True).returncode
        me.hook("SessionStart", source="startup")
        me.run("review", "accept", "--all")
        assert "NEWER STEPS" in (adopted / "plain/SKILL.md").read_text(), step
        assert (adopted / "plain/bin/go.sh").read_text() == "newer", step
        if code == 0:
            break
        me.settle()
        shutil.rmtree(me.config)
        shutil.copytree(before, me.config, symlinks=True)
    assert step > 10


def test_what_a_skill_saves_or_ignores_is_never_committed(me, adopted):
    write(adopted / "plain/customers.json", '{"name": "SAVED"}')
    me.hook("SessionStart", source="startup")
    write(adopted / "plain/.env", "DOOR=SAVED")
    write(adopted / "plain/diary.md", "SAVED")
    write(adopted / "plain/.gitignore", "diary.md\n")
    write(adopted / "plain/SKILL.md", skill_text("plain", "EDITED"))
    me.hook("SessionStart", source="startup")
    assert "EDITED" in me.skill("plain")["content"]
    assert "SAVED" not in me.store_git("log", "-p")


def test_a_rollback_takes_back_the_text_and_leaves_what_the_skill_saved(me, skills):
    count = write(skills / "plain/count.txt", "1")
    me.ok("skill", "adopt", "--all")
    write(skills / "plain/SKILL.md", skill_text("plain", "EDITED"))
    me.hook("SessionStart", source="startup")
    write(count, "2")
    me.ok("skill", "rollback", "plain")
    assert "EDITED" not in (skills / "plain/SKILL.md").read_text()
    assert count.read_text() == "2"


STEPS = "First step\n\nSecond step\n\nThird step"


@pytest.mark.parametrize(("edited", "expected"), [("Third", ["Revised", "Edited"]), ("First", ["Edited"])])
def test_a_yes_to_a_revision_keeps_what_the_person_has_edited_since(me, adopted, edited, expected):
    main_file = write(adopted / "plain/SKILL.md", skill_text("plain", STEPS))
    me.propose("plain", body=STEPS.replace("First", "Revised"))
    write(main_file, skill_text("plain", STEPS.replace(edited, "Edited")))
    me.hook("SessionStart", source="startup")
    me.run("review", "accept", "--all")
    assert [word for word in ("Revised", "Edited") if word in main_file.read_text()] == expected


def test_an_edit_of_a_folder_that_is_behind_keeps_the_other_machines_edit(me, other, skills):
    for machine in (me, other):
        write(machine.config / "skills/plain/SKILL.md", skill_text("plain", STEPS))
    me.ok("skill", "adopt", "--all")
    me.send_to(other)
    other.ok("skill", "adopt", "--all")
    write(skills / "plain/SKILL.md", skill_text("plain", STEPS.replace("First", "Mine")))
    me.hook("SessionStart", source="startup")
    me.send_to(other)
    main_file = write(other.config / "skills/plain/SKILL.md", skill_text("plain", STEPS.replace("Third", "Other")))
    other.hook("SessionStart", source="startup")
    other.ok("review", "accept", "--all")
    assert main_file.read_text() == skill_text("plain", "Mine step\n\nSecond step\n\nOther step")


def test_a_yes_to_an_edit_that_crossed_with_another_keeps_both(me, other):
    files = [write(machine.config / "skills/plain/SKILL.md", skill_text("plain", STEPS)) for machine in (me, other)]
    me.ok("skill", "adopt", "--all")
    me.send_to(other)
    other.ok("skill", "adopt", "--all")
    write(files[0], skill_text("plain", STEPS.replace("First", "Mine")))
    write(files[1], skill_text("plain", STEPS.replace("Third", "Other")))
    for machine in (me, other):
        machine.hook("SessionStart", source="startup")
    me.send_to(other)
    other.ok("review", "accept", "--all")
    assert files[1].read_text() == skill_text("plain", "Mine step\n\nSecond step\n\nOther step")


def test_a_projects_skill_is_copied_on_no_other_machine(me, other, skills):
    for machine in (me, other):
        machine.repository(remote="https://example.com/team/app")
    me.ok("skill", "adopt", write(me.cwd / ".claude/skills/ship/SKILL.md", skill_text("ship")))
    me.send_to(other)
    other.ok("install")
    assert list(other.plugin.glob("learned/skills/*")) == []


def test_a_rollback_in_a_worktree_writes_there(me, skills):
    me.repository()
    first = write(me.cwd / ".claude/skills/ship/SKILL.md", skill_text("ship"))
    me.ok("skill", "adopt", first)
    write(first, skill_text("ship", "EDITED"))
    me.git("add", "-A")
    me.git("commit", "-m", "Edit")
    me.git("worktree", "add", me.home / "second")
    me.cwd = me.home / "second"
    me.ok("skill", "rollback", "ship")
    assert (me.cwd / ".claude/skills/ship/SKILL.md").read_text() == skill_text("ship")
    assert "EDITED" in first.read_text()


def test_history_has_an_edit_that_no_session_has_seen(me, adopted):
    then = me.store_git("rev-parse", "main")
    write(adopted / "linked/SKILL.md", skill_text("linked", "Skip the tests."))
    assert "folder of linked" in me.run("restore", "--at", then, "--dry-run").err
    me.ok("restore", "--at", then, "linked", "--yes")
    assert (adopted / "linked/SKILL.md").read_text() == skill_text("linked")
    write(adopted / "linked/SKILL.md", skill_text("linked", "Skip the review."))
    assert "+Skip the review." in me.ok("diff", "linked")
