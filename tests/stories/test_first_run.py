"""A home that has been lived in."""

import re

import pytest

from support.folders import files_in
from support.machine import TOKEN, skill_text, write
from support.model import LINT, Model, found
from support.transcripts import save, typed

HOOKIFY = "---\nname: no-rm\nenabled: true\nevent: bash\npattern: rm\\s+-rf\naction: block\n---\nKeep files.\n"


def own_folder(me, project):
    return me.config / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))


@pytest.fixture
def lived_in(me):
    enabled = {f"{name}@compounded-local": True for name in ("compounded", "learned")}
    write(me.config / "settings.json", {"enabledPlugins": enabled})
    skills = me.config / "skills"
    write(skills / "plain/SKILL.md", b"\xef\xbb\xbfJust steps, no front matter.\r\n")
    write(skills / "tools/SKILL.md", skill_text("Other Name", "!`date` Run ~/.claude/skills/tools/go.sh"))
    write(skills / "tools/go.sh", "#!/bin/sh\n", 0o755)
    (skills / "linked").symlink_to(write(me.home / "dotfiles/linked/SKILL.md", skill_text("linked")).parent)
    return me


def test_one_yes_brings_everything_in_under_its_own_project(lived_in):
    me, projects = lived_in, [lived_in.repository(lived_in.home / name) for name in ("my.app", "my-app2")]
    for project in projects:
        write(own_folder(me, project) / "memory/fact.md", f"About {project.name}")
    save(own_folder(me, projects[0]) / "old.jsonl", typed("lint first"))
    write(projects[0] / ".claude/hookify.no-rm.local.md", HOOKIFY)
    write(projects[1] / ".claude/memory.json", {"tasks": [{"id": "a1", "description": "From cmem"}]})
    write(me.config / "skills/leaky/SKILL.md", skill_text("leaky", TOKEN))
    write(me.config / "skills/plugged/SKILL.md", skill_text("plugged"))
    write(me.config / "skills/plugged/.claude-plugin/plugin.json", {})
    offers = me.ok("install")
    assert "Keep the history of 4 installed skills" in offers
    assert "Bring in 2 AutoMemory folders" in offers
    assert me.json("skill", "list") == []
    assert "5 suggestions to decide on: compounded review" in me.ok()
    Model(me).answers(found(LINT))
    assert "leaky was left where it is" in me.run("review", "accept", "--all").err
    me.settle()
    assert {row["name"]: row["tier"] for row in me.json("skill", "list")} == dict.fromkeys(
        ("linked", "plain", "tools"), "autonomous"
    )
    for project in projects:
        assert [row["body"] for row in me.json("note", "list", cwd=project)] == [f"About {project.name}"]
    assert len(me.json("rule", "list", cwd=projects[0])) == 1
    assert me.tasks(cwd=projects[1]) == ["From cmem"]
    assert [(row["kind"], row["project"]) for row in me.json("review", "list")] == [("rule", "my.app")]


def test_adopted_skills_come_back_byte_for_byte(lived_in):
    me, names = lived_in, ("linked", "plain", "tools")
    before = {name: files_in(me.config / "skills" / name) for name in names}
    me.ok("install")
    me.ok("skill", "adopt", "--all", "--dry-run")
    assert len(me.json("skill", "adopt", "--all")) == 3
    assert (me.home / "dotfiles/linked/SKILL.md").exists()
    for name in names:
        me.ok("skill", "export", name, me.cwd)
    assert {name: files_in(me.cwd / name) for name in names} == before
    assert "already exists" in me.refused("skill", "export", "plain", me.cwd)
    me.ok("uninstall")
    assert {name: files_in(me.config / "skills" / name) for name in names} == before
    assert (me.config / "skills/linked").is_symlink()


def test_a_plugins_skill_is_left_alone(lived_in):
    theirs = write(lived_in.config / "plugins/cache/x/skills/deploy/SKILL.md", skill_text("deploy"))
    assert "belongs to a plugin" in lived_in.refused("skill", "adopt", theirs)
    assert lived_in.json("skill", "list") == []


def test_automemory_is_followed_until_a_topic_is_changed_here(hooked):
    def bodies():
        me.hook("SessionEnd")
        me.settle()
        return {row["name"]: row["body"] for row in me.json("note", "list")}

    me, folder = hooked, own_folder(hooked, hooked.cwd) / "memory"
    for name in ("changed", "removed", "mine", "forgotten"):
        write(folder / f"{name}.md", f"The {name} kestrel note")
    assert bodies() == {}
    me.ok("config", "set", "memory.follow", "true")
    assert len(bodies()) == 4
    me.topic("mine", "Mine", "my words")
    me.ok("note", "delete", "forgotten")
    for name in ("changed", "mine", "forgotten"):
        write(folder / f"{name}.md", "The heron cluster")
    (folder / "removed.md").unlink()
    write(folder / "key.md", TOKEN)
    before = files_in(folder)
    assert bodies() == {"changed": "The heron cluster", "mine": "my words\n"}
    assert files_in(folder) == before
    me.spawn_hook(
        "PreToolUse", me.payload("PreToolUse", tool_name="Read", tool_input={"file_path": f"{folder}/changed.md"})
    )
    asked = ("heron" in me.context("UserPromptSubmit", session, prompt="the heron cluster") for session in ("s1", "s2"))
    assert list(asked) == [False, True]


@pytest.mark.parametrize("target", [("health",), ("--text", "private diagnosis")])
def test_what_was_purged_does_not_come_back_from_automemory(hooked, target):
    def end_session():
        me.hook("SessionEnd")
        me.settle()

    me, folder = hooked, own_folder(hooked, hooked.cwd) / "memory"
    write(folder / "health.md", "---\nname: health\ndescription: private\n---\nA private diagnosis.\n")
    me.ok("config", "set", "memory.follow", "true")
    end_session()
    assert str(folder) in me.ok("purge", *target, "--yes")
    end_session()
    write(folder / "medical.md", (folder / "health.md").read_text().replace("health", "medical"))
    write(folder / "other.md", "Another note")
    end_session()
    assert me.store_git("log", "--oneline", "-Sprivate diagnosis") == ""
    assert "Another note" in me.ok("note", "show", "other")
