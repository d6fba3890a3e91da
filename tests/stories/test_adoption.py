"""Adopting a skill never makes it worse, and can always be taken back."""

import itertools
import os
import shutil
import subprocess

import pytest

from compounded.store.model import event_format
from support.machine import ROOT, skill_text, write

LOG = "Append each release to ~/.claude/skills/{}/releases.txt"


def files_in(folder):
    """Links are followed, and a file that a kill left half made counts."""
    found = (os.path.join(place, name) for place, _, names in os.walk(folder, followlinks=True) for name in names)
    return {os.path.relpath(path, folder): (open(path, "rb").read(), os.stat(path).st_mode) for path in found}  # noqa: SIM115


@pytest.fixture
def skills(me):
    """A plain skill, one that names its own path, and a link to another such."""
    enabled = {f"{name}@compounded-local": True for name in ("compounded", "learned")}
    write(me.config / "settings.json", {"enabledPlugins": enabled})
    me.ok("config", "set", "autoBackup", "false")
    me.ok("install")
    skills = me.config / "skills"
    write(skills / "plain/SKILL.md", skill_text("plain", "!`date`"))
    write(skills / "plain/bin/go.sh", "#!/bin/sh\n", 0o750)
    for folder in (skills / "deploy", me.home / "dotfiles/linked"):
        write(folder / "SKILL.md", skill_text(folder.name, LOG.format(folder.name)))
        write(folder / "releases.txt", "release 1\n")
    (skills / "linked").symlink_to(me.home / "dotfiles/linked")
    return skills


@pytest.fixture
def adopted(me, skills):
    me.ok("install")
    me.ok("review", "accept", "--all")
    assert not list(skills.glob("*/SKILL.md"))
    return skills


def decision(me, name, session="s1"):
    me.hook("SessionStart", session, source="startup")
    reply = me.hook("PreToolUse", session, tool_name="Skill", tool_input={"skill": name})
    return reply["hookSpecificOutput"]["permissionDecision"]


def waiting(me):
    return [one["action"] for one in me.json("review", "list")]


@pytest.mark.parametrize("way_back", [("undo",), ("uninstall", "--yes")])
def test_what_a_skill_saved_since_comes_back_with_it(me, adopted, way_back):
    write(adopted / "deploy/releases.txt", "release 2\n")
    write(adopted / "linked/new.txt", "new")
    write(me.plugin / "learned/skills/plain/bin/go.sh", "changed in its copy")
    write(me.plugin / "learned/skills/plain/state.json", "{}")
    me.ok(*way_back)
    assert sorted(path.parent.name for path in adopted.glob("*/SKILL.md")) == ["deploy", "linked", "plain"]
    saved = ("deploy/releases.txt", "linked/new.txt", "linked/releases.txt", "plain/bin/go.sh", "plain/state.json")
    assert [(adopted / path).read_text() for path in saved] == [
        *("release 2\n", "new", "release 1\n", "changed in its copy", "{}")
    ]


def test_an_undone_adoption_can_be_done_again(me, adopted):
    me.ok("undo")
    before = files_in(adopted)
    assert (adopted / "linked").is_symlink() and me.json("skill", "list") == []
    me.ok("undo")
    assert not list(adopted.glob("*/SKILL.md")) and decision(me, "plain") == "allow"
    me.ok("uninstall", "--yes")
    assert files_in(adopted) == before
    write(adopted / "deploy/releases.txt", "release 2\n")
    write(
        me.config / "settings.json",
        {"enabledPlugins": {f"{one}@compounded-local": True for one in ("compounded", "learned")}},
    )
    me.ok("install")
    assert len(me.json("skill", "adopt", "--all")) == 3 and decision(me, "deploy", "s2") == "allow"


@pytest.mark.parametrize("mend", ["session", "doctor"])
def test_a_skill_that_an_earlier_releases_undo_left_nowhere_is_put_back(me, adopted, mend):
    me.ok("undo")
    shutil.rmtree(adopted / "plain")
    (me.store / ".git/compounded/adoption-steps.json").unlink()
    if mend == "session":
        me.hook("SessionStart", source="startup")
    else:
        me.ok("doctor", "--fix")
    assert (adopted / "plain/SKILL.md").exists() and (adopted / "plain/bin/go.sh").exists()


@pytest.mark.parametrize("tier", ["proposed", "rejected"])
def test_a_demoted_skill_is_put_back_without_a_proposal_that_nobody_checked(me, adopted, tier):
    me.ok("trust", "plain", "--to", tier)
    me.propose("plain", body="UNCHECKED")
    me.ok("uninstall", "--yes")
    assert (adopted / "plain/SKILL.md").read_text() == skill_text("plain", "!`date`")


def test_a_correction_takes_nothing_away_and_offers_a_demotion(me, adopted):
    for _ in range(3):
        me.ok("skill", "correct", "plain")
    assert decision(me, "plain") == "allow" and waiting(me) == ["demote skill"]
    me.ok("review", "accept", "--all")
    assert decision(me, "plain", "s2") == "ask" and not me.skill("plain")["pinned"] and waiting(me) == []


def test_a_correction_with_words_offers_a_revision_that_still_loads_unasked(me, adopted):
    me.ok("skill", "correct", "plain", "--reason", "Tag it first")
    assert waiting(me) == ["revise skill"]
    me.ok("review", "accept", "--all")
    copy = (me.plugin / "learned/skills/plain/SKILL.md").read_text()
    assert "Tag it first" in copy and "!`date`" in copy and decision(me, "plain") == "allow" and waiting(me) == []
    me.ok("uninstall", "--yes")
    assert "Tag it first" in (adopted / "plain/SKILL.md").read_text() and (adopted / "plain/bin/go.sh").exists()


def test_the_agents_revision_waits_for_the_person_and_not_for_the_verifier(me, adopted):
    me.ok("skill", "correct", "deploy")
    me.propose("deploy", body="NEWER STEPS", hint="ship the kestrel release")
    me.hook("UserPromptSubmit", "s2", prompt="ship the kestrel release")
    assert "verify" not in (me.store / ".git/compounded/sessions/s2.json").read_text()
    assert waiting(me) == ["use candidate"] and "+NEWER STEPS" in me.ok("review", "list")
    me.ok("review", "accept", "--all")
    assert "NEWER STEPS" in me.ok("skill", "show", "deploy") and decision(me, "deploy") == "allow"


def test_an_adopted_skill_may_change_its_own_files_and_be_edited_by_hand(me, adopted):
    script = me.plugin / "learned/skills/plain/bin/go.sh"
    assert me.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"echo x >> {script}"}) == {}
    assert me.hook("PreToolUse", tool_name="Write", tool_input={"file_path": f"{script.parents[1]}/SKILL.md"}) != {}
    write(script, "its own change")
    assert decision(me, "plain") == "allow"
    write(me.store / "skills/.autonomous/plain/SKILL.md", skill_text("plain", "BY HAND !`date`"))
    assert decision(me, "plain", "s2") == "allow" and script.read_text() == "its own change"
    assert "BY HAND !`date`" in (script.parents[1] / "SKILL.md").read_text()


def test_skills_that_an_earlier_release_adopted_at_trusted_get_one_offer(me, adopted):
    for path in me.store.glob("events/*/*.jsonl"):
        events = [one | {"to": "trusted"} for one in event_format.parse(path.read_bytes()) if one["type"] != "pinned"]
        write(path, event_format.render(events))
    me.store_git(
        "mv", "skills/.autonomous/plain", "skills/.autonomous/deploy", "skills/.autonomous/linked", "skills/.trusted"
    )
    me.store_git("commit", "-am", "As it was")
    me.ok("skill", "correct", "plain")
    me.ok("demote", "linked")
    assert "1 suggestion waits" in me.hook("SessionStart", source="startup")["systemMessage"]
    me.ok("review", "accept", "--all")
    assert [
        (row["name"], row["tier"], row["pinned"])
        for row in sorted(me.json("skill", "list"), key=lambda row: row["name"])
    ] == [("deploy", "autonomous", True), ("linked", "verified", False), ("plain", "autonomous", True)]


def test_supporting_files_stay_at_their_path_and_get_revisions(me, adopted):
    script = adopted / "plain/bin/go.sh"
    assert script.read_text() == "#!/bin/sh\n"
    write(me.store / "skills/.autonomous/plain/bin/go.sh", "revised")
    me.hook("SessionStart", source="startup")
    assert script.read_text() == "revised"


def test_a_file_that_a_skill_has_deleted_stays_deleted(me, adopted):
    (adopted / "deploy/releases.txt").unlink()
    assert "stays so: releases.txt" in me.run("uninstall", "--yes").err
    assert [path.name for path in (adopted / "deploy").iterdir()] == ["SKILL.md"]


def test_a_skill_whose_old_folder_was_deleted_comes_back_whole(me, adopted):
    shutil.rmtree(adopted / "plain")
    me.ok("uninstall", "--yes")
    assert sorted(files_in(adopted / "plain")) == ["SKILL.md", "bin/go.sh"]


def test_a_linked_skill_follows_its_source(me, adopted):
    write(me.home / "dotfiles/linked/SKILL.md", skill_text("linked", "PULLED"))
    write(adopted / "linked/releases.txt", "release 2\n")
    assert decision(me, "linked") == "allow" and "PULLED" in (me.plugin / "learned/skills/linked/SKILL.md").read_text()
    me.ok("uninstall", "--yes")
    assert (adopted / "linked").is_symlink() and (adopted / "linked/releases.txt").read_text() == "release 2\n"


def test_a_purge_reaches_what_adoption_left_and_names_what_is_the_persons(me, skills):
    for name in ("deploy", "linked"):
        write(skills / name / "releases.txt", "the door word is marmoset4471")
    me.ok("skill", "adopt", "--all")
    said = me.ok("purge", "--text", "marmoset4471", "--yes")
    holding = {path.resolve() for path in me.home.rglob("*") if path.is_file() and b"marmoset4471" in path.read_bytes()}
    assert holding == {me.home / "dotfiles/linked/releases.txt"} and str(me.home / "dotfiles/linked") in said
    me.ok("purge", "deploy", "--yes")
    me.ok("uninstall", "--yes")
    assert files_in(skills / "deploy") == {}


@pytest.mark.parametrize("fault", ["EVERY_WRITE", "FULL_DISK"])
@pytest.mark.parametrize("command", ["adopt", "undo", "uninstall"])
def test_after_a_fault_at_any_step_and_a_retry_the_person_has_every_byte(me, skills, command, fault):
    arguments = {"adopt": ("skill", "adopt", "--all"), "undo": ("undo",), "uninstall": ("uninstall", "--yes")}[command]
    expected = files_in(skills)
    if command != "adopt":
        me.ok("install")
        me.ok("review", "accept", "--all")
        write(skills / "deploy/releases.txt", "release 2\n")
        write(me.plugin / "learned/skills/plain/state.json", "{}")
        expected |= files_in(skills) | {"plain/state.json": (b"{}", expected["plain/SKILL.md"][1])}
    me.settle()
    before = shutil.copytree(me.config, me.home / "before", symlinks=True)
    for step in itertools.count(1):
        script = [me.python, ROOT / "tests/support/crash.py", str(step), *arguments]
        code = subprocess.run(script, env={**me.env, fault: "1"}, cwd=me.cwd, capture_output=True).returncode
        if command != "undo" or me.json("skill", "list"):
            me.ok(*arguments)
        if command == "adopt":
            assert not list(skills.glob("*/SKILL.md")) and len(list(skills.glob("*/releases.txt"))) == 2, step
            me.ok("uninstall", "--yes")
        elif command == "undo":
            me.hook("SessionStart", source="startup")
        assert files_in(skills) == expected and (skills / "linked").is_symlink(), step
        if code == 0:
            break
        me.settle()
        shutil.rmtree(me.config)
        shutil.copytree(before, me.config, symlinks=True)
    assert step > 10
