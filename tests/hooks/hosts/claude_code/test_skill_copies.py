import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import yaml

from compounded.hooks import hosts
from support.machine import skill_text, write

pytestmark = pytest.mark.usefixtures("in_session")


def test_privileges_reach_the_view_only_for_the_version_that_was_approved(me):
    front, view = "allowed-tools: Bash(git *)\nhooks:\n  Stop: []\n", me.plugin / "learned/skills/risky/SKILL.md"
    me.propose("risky", "trusted", "Run !`id` and\n```!\nwhoami\n```", front)
    assert not any(part in view.read_text() for part in ("allowed-tools", "hooks", "`id`", "whoami"))
    me.ok("skill", "approve", "risky")
    assert all(part in view.read_text() for part in ("allowed-tools", "hooks", "!`id`"))
    write(me.store / "skills/.trusted/risky/SKILL.md", skill_text("risky", "Run !`id` again", front))
    me.ok("status")
    assert "again" in view.read_text()
    assert "`id`" not in view.read_text()


@pytest.mark.skipif(sys.version_info < (3, 11), reason="skills-ref needs Python 3.11")
def test_the_view_follows_the_agent_skills_rules(me):
    loose = (
        "\ufeff---\nname: loose\ndescription: >\n  Folded: text --- with <b>\n  "
        + "long " * 300
        + "\nversion: 1.0\nmetadata:\n  n: 3\n---\nSteps"
    )
    me.ok("skill", "propose", "-", "--hint", "any task", stdin=loose)
    me.ok("skill", "trust", "loose", "--to", "trusted")
    done = subprocess.run(
        [Path(sys.executable).with_name("agentskills"), "validate", me.plugin / "learned/skills/loose"],
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr


def test_restrictions_reach_the_view(me):
    me.propose("quiet", "trusted", front="disable-model-invocation: yes\ndisallowed-tools: Bash\n")
    view = (me.plugin / "learned/skills/quiet/SKILL.md").read_text()
    assert "disable-model-invocation: true" in view
    assert 'disallowed-tools: "Bash"' in view


def copy_of(me, name="slides"):
    return me.plugin / "learned/skills" / name


@pytest.mark.parametrize("step", ["Note `$!` and use `kill`.", "Call `save!` then `reload`.", "Run `a`!`b`"])
def test_code_that_ends_in_an_exclamation_mark_is_no_shell_line(hooked, step):
    hooked.propose("slides", "trusted", body=f"{step}\nStatus: !`git status`")
    copy = (copy_of(hooked) / "SKILL.md").read_text()
    assert step in copy
    assert "git status" not in copy


def test_the_copy_has_the_hosts_keys_and_the_rest_are_named(hooked):
    front = "model: opus\ncontext: fork\nwhen_to_use: on Fridays\nuser-invocable: false\nagent: admin\ncolour: red\n"
    said = hooked.run("skill", "propose", "-", "--hint", "h", stdin=skill_text("slides", front=front)).err
    hooked.ok("skill", "trust", "slides", "--to", "trusted")
    fields = yaml.safe_load((copy_of(hooked) / "SKILL.md").read_text().split("---")[1])
    assert "copy: colour" in said
    assert "Its agent stay" in said
    assert not {"agent", "colour"} & set(fields)
    assert [fields[key] for key in ("model", "context", "when_to_use", "user-invocable")] == [
        "opus",
        "fork",
        "on Fridays",
        False,
    ]


@pytest.mark.parametrize("end", [("skill", "remove", "slides", "--yes"), ("uninstall",)])
def test_what_a_skill_saves_in_its_copy_is_kept(hooked, end):
    hooked.propose("slides", "trusted")
    write(copy_of(hooked).parent / "shared.md", "beside it")
    saved = write(copy_of(hooked) / "layouts/one.md", "an hour of work")
    hooked.hook("SessionStart", source="startup")
    reply = hooked.hook("PreToolUse", tool_name="Skill", tool_input={"skill": "learned:slides"})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "ask"
    write(copy_of(hooked) / "SKILL.md", "changed in the copy")
    assert "SKILL.md" in hooked.run("skill", "trust", "slides", "--to", "verified").err
    assert saved.exists()
    assert "BODY_slides" in (copy_of(hooked) / "SKILL.md").read_text()
    assert "layouts/one.md" in hooked.run(*end).err
    assert not copy_of(hooked).exists()
    aside = {path.read_text() for path in hooked.store.glob(".git/compounded/set-aside/**/*.md")}
    assert aside == {"an hour of work", "changed in the copy", "beside it"}


def test_a_purge_that_was_killed_before_the_copies_reaches_them_at_the_next_start(hooked):
    hooked.propose("slides", "trusted", body="Call Jo on 555-0100-LEAK first")
    write(copy_of(hooked) / "notes.md", "Jo is on 555-0100-LEAK")
    with mock.patch.object(hosts, "follow_store"):
        hooked.ok("purge", "--text", "555-0100-LEAK", "--yes")
    assert "LEAK" in (copy_of(hooked) / "SKILL.md").read_text()
    hooked.hook("SessionStart", source="startup")
    hooked.settle()
    assert "Jo is on" in (copy_of(hooked) / "notes.md").read_text()
    assert not [path for path in hooked.config.rglob("*") if path.is_file() and b"0100-LEAK" in path.read_bytes()]


def test_an_old_purge_does_not_touch_a_new_skill_of_the_same_name(hooked):
    hooked.propose("slides", "trusted")
    write(copy_of(hooked) / "old.md", "OLD WORK")
    hooked.ok("purge", "slides", "--yes")
    hooked.propose("slides", "trusted")
    write(copy_of(hooked) / "new.md", "new work")
    (hooked.plugin / "purged.json").unlink()  # As in a plugin that the first release wrote.
    hooked.ok("purge", "--text", "something else", "--yes")
    assert sorted(path.name for path in copy_of(hooked).iterdir()) == ["SKILL.md", "new.md"]
    assert not list(hooked.config.rglob("old.md"))
