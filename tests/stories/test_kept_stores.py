"""Stores that earlier releases made. Their files are never made again: a change of format adds a new set."""

import json
import shutil

import pytest

from compounded.store import VERSION
from compounded.store.core import layout, system
from compounded.store.core.caller import Caller
from compounded.store.core.kinds import KINDS
from compounded.store.sync import exchange
from compounded.store.workspace import Workspace
from support import sample
from support.kept import KEPT, fill_in_paths, unpack
from support.machine import write
from support.matching import holds

FORMATS = [f"format-{number}" for number in range(1, layout.FORMAT + 1)]


def answer(me, question):
    """What a command of that time would print, by the commands of today."""
    if question == "memory list":
        return sorted((row for row in me.json("note", "list") if row["kind"] == "topic"), key=lambda row: row["name"])
    if question == "conflicts":
        return Workspace(str(me.store)).read(Caller(folder=str(me.cwd)), exchange.list_conflicts)
    return me.json(*question.split())


@pytest.mark.parametrize("source", ["folder", "bundle"])
@pytest.mark.parametrize("name", FORMATS)
def test_a_kept_store_opens_whole(me, name, source):
    me.repository(remote=sample.REMOTE)
    if source == "folder":
        unpack(me, name)
        shutil.rmtree(me.store / ".git/compounded/spool")
    else:
        me.ok("import", KEPT / f"{name}.bundle", "--yes")
        me.ok("config", "set", "editor", "builtin")  # A local setting, which no bundle carries.
    for question, expected in json.loads((KEPT / f"{name}.json").read_text()).items():
        found = answer(me, question)
        assert holds(found[-len(expected) :] if question == "log" else found, expected), question
    assert me.json("recall", "why is availability cached?")[0]["name"] == "availability"
    assert "error" not in [row["status"] for row in me.json("doctor")]
    me.assert_sound()


@pytest.mark.parametrize("name", FORMATS)
def test_a_kept_stores_spool_is_applied(me, name):
    unpack(me, name)
    assert me.skill("bump-dependency")["tier"] == "trusted"


def test_the_newest_kept_stores_have_every_kind_of_file(me):
    unpack(me, FORMATS[-1])
    me.ok("import", KEPT / "format-2.team.bundle", "--yes")
    paths = me.store_git("ls-files").splitlines()
    assert {layout.area(path) for path in paths} == layout.AREAS.keys() - {"readme", "other"}
    assert {path.split("/")[2] for path in paths if layout.area(path) == "record"} == set(KINDS)
    assert {path.split("/")[1][1:] for path in paths if layout.area(path) == "skill"} == set(layout.TIERS)


def test_the_plugin_of_the_first_release_runs_and_refreshes_itself(me):
    unpack(me, "format-1")
    me.ok("install")
    launcher = (KEPT / "format-1.launcher.txt").read_text().replace("DEFAULT_ENVIRONMENT", "{}")
    write(me.plugin / "compounded/hooks/launch.py", launcher.replace("PACKAGE_FOLDERS", repr(system.package_folders())))
    stamp = write(me.plugin / "installed.json", {"version": "2.0.0", "python": str(me.python), "store": str(me.store)})
    reply = me.spawn_hook("SessionStart", me.payload("SessionStart", source="startup"))
    assert "Metric units" in reply["hookSpecificOutput"]["additionalContext"]
    assert VERSION in stamp.read_text()
    call = me.payload("PreToolUse", tool_name="Skill", tool_input={"skill": "learned:release-notes"})
    assert me.spawn_hook("PreToolUse", call)["hookSpecificOutput"]["permissionDecision"] == "allow"


def test_the_first_inbox_and_adopted_skill_of_format_2_work_after_an_install(me):
    me.repository(remote=sample.REMOTE)
    unpack(me, "format-2.installed")
    fill_in_paths(me)
    me.ok("install")
    commit = me.payload("PreToolUse", tool_name="Bash", tool_input={"command": "git commit -m x"})
    assert "lint-first" in me.spawn_hook("PreToolUse", commit)["hookSpecificOutput"]["permissionDecisionReason"]
    reply = me.spawn_hook("SessionStart", me.payload("SessionStart", source="startup"))
    assert "metric units" in reply["hookSpecificOutput"]["additionalContext"]
    assert "push the tag" in (me.config / "skills/tagging/SKILL.md").read_text()
    assert me.skill("tagging")["tier"] == "autonomous"
    assert [row["kind"] for row in me.json("review", "accept", "--all")] == ["rejection", "rejection"]
    assert {rule["text"] for rule in me.json("rule", "list")} > {"ask before you push", "keep old files"}
    me.assert_sound()


def test_kept_choices_about_a_team_and_where_the_work_stood_open_whole(me):
    me.repository(remote=sample.REMOTE)
    write(me.cwd / ".compounded/rules/no-force.md", "---\nlevel: block\ncommand: git push --force*\n---\nNever force\n")
    me.ok("import", KEPT / "format-2.team.bundle", "--yes")
    assert [(rule["scope"], rule["level"]) for rule in me.json("rule", "list")] == [("team", "ask")]
    assert "Files changed: src/cart.py" in me.context("SessionStart", source="startup")
    me.assert_sound()


def test_the_teams_folder_plugin_and_inbox_of_format_2_work_with_no_step(me):
    unpack(me, "format-2.shared", me.home)
    fill_in_paths(me)
    me.store_git("checkout", ".")
    me.repository(remote=sample.REMOTE)
    push = me.payload("PreToolUse", tool_name="Bash", tool_input={"command": "git push --force"})
    assert me.spawn_hook("PreToolUse", push)["hookSpecificOutput"]["permissionDecision"] == "deny"
    notes = {row["title"]: row["scope"] for row in me.json("note", "list")}
    assert notes == {
        "Staging is reset every night": "team",
        "Use Redis": "team",
        "The kestrel cluster is in Oslo": "project",
    }
    assert me.skill("ship")["tier"] == "trusted"
    me.ok("review", "accept", "--all")
    assert "ask before you push" in me.ok("rule", "list")
    me.assert_sound()
