"""A home in which format 2 had moved skills out of their folders. Some were then revised, and saved files."""

import itertools
import json
import shutil
import subprocess

import pytest

from support.folders import files_in
from support.kept import fill_in_paths, unpack
from support.machine import ROOT, skill_text, write


@pytest.fixture
def skills(me):
    unpack(me, "format-2.adopted", me.home)
    fill_in_paths(me)
    return me.config / "skills"


@pytest.mark.parametrize("first", ["session", "status", "uninstall"])
def test_the_first_session_or_command_puts_every_skill_back(me, skills, first):
    if first == "session":
        me.hook("SessionStart", source="startup")
    else:
        me.ok(first)
    assert sorted(path.parent.name for path in skills.glob("*/SKILL.md")) == [
        *("bare", "demoted", "deploy", "linked", "plain")
    ]
    assert list(me.plugin.glob("learned/skills/*")) == []


def test_revisions_come_back_and_an_unchecked_proposal_does_not(me, skills):
    me.ok("status")
    assert "Tag it first" in (skills / "deploy/SKILL.md").read_text()
    assert "Tag it first" in (skills / "linked/SKILL.md").read_text()
    assert (skills / "demoted/SKILL.md").read_text() == skill_text("demoted")
    assert me.json("review", "list") == []


def test_saved_files_come_back_and_a_deleted_one_stays_deleted(me, skills):
    me.ok("status")
    saved = ("deploy/releases.txt", "linked/new.txt", "plain/bin/go.sh", "plain/state.json")
    assert [(skills / path).read_text() for path in saved] == ["release 2\n", "new", "changed in its copy", "{}"]
    assert not (skills / "deploy/old.txt").exists()


def test_links_modes_and_empty_folders_are_as_they_were(me, skills):
    me.ok("status")
    assert (skills / "linked").readlink() == me.home / "dotfiles/linked"
    assert (skills / "plain/SKILL.md").stat().st_mode & 0o777 == 0o640
    assert (skills / "plain/out").is_dir()


def test_a_folder_that_was_deleted_comes_back_whole(me, skills):
    shutil.rmtree(skills / "deploy")
    me.ok("status")
    assert sorted(files_in(skills / "deploy")) == ["SKILL.md", "old.txt", "releases.txt"]


def test_a_newer_edit_at_a_links_source_is_not_replaced(me, skills):
    write(me.home / "dotfiles/linked/SKILL.md", skill_text("linked", "PULLED"))
    me.ok("status")
    assert (skills / "linked/SKILL.md").read_text() == skill_text("linked", "PULLED")
    assert "Tag it first" in me.ok("skill", "diff", "linked")


def test_a_skill_that_is_back_is_tracked(me, skills):
    me.ok("skill", "demote", "bare")
    me.hook("SessionStart", source="startup")
    reply = me.hook("PreToolUse", tool_name="Skill", tool_input={"skill": "bare"})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "ask"


@pytest.mark.parametrize("fault", ["EVERY_WRITE", "FULL_DISK"])
def test_after_a_fault_at_any_step_the_next_command_puts_back_every_byte(me, skills, fault):
    def start_again():
        me.settle()
        for name in (".claude", "dotfiles"):
            shutil.rmtree(me.home / name)
        unpack(me, "format-2.adopted", me.home)
        fill_in_paths(me)

    me.ok("user", "show")
    expected = files_in(skills)
    for step in itertools.count(1):
        start_again()
        script = [me.python, ROOT / "tests/support/crash.py", str(step), "user", "show"]
        code = subprocess.run(script, env={**me.env, fault: "1"}, cwd=me.cwd, capture_output=True).returncode
        me.ok("user", "show")
        assert files_in(skills) == expected, step
        assert (skills / "linked").is_symlink(), step
        if code == 0:
            break
    assert step > 10


def test_what_a_skill_saved_in_its_copy_is_not_committed_with_a_later_edit(me, skills):
    write(me.plugin / "learned/skills/plain/customers.json", "SAVED")
    me.ok("status")
    write(skills / "plain/SKILL.md", skill_text("plain", "EDITED"))
    assert "EDITED" in me.skill("plain")["content"]
    assert "SAVED" not in me.store_git("log", "-p")


def test_a_project_that_was_deleted_is_not_made_again(me, skills):
    moved = me.store / ".git/compounded/adopted.json"
    write(moved, {**json.loads(moved.read_text()), "deploy": str(me.home / "gone/.claude/skills/deploy")})
    me.ok("status")
    assert not (me.home / "gone").exists()
    assert list(json.loads(moved.read_text())) == ["deploy"]
