"""An earlier format is converted once, and nothing in it is lost."""

import json

import pytest

from compounded.store.core import layout
from support.machine import skill_text, write

LATER_FILES = (
    "habits/lint.md",
    "conflicts/later/x.bin",
    "events/job/notes.txt",
    "purged/later.txt",
    "skills/index.json",
)
LATER_EVENT = {"id": "e" * 16, "clock": 50, "type": "endorsed", "outcome": "partial", "by": {"team": 1}}


def commit_as_is(me, files):
    """As another release would have, without this one looking."""
    for path, content in files.items():
        write(me.store / path, content)
    me.store_git("add", "--force", *files)
    me.store_git("commit", "-m", "By another release")
    write(me.store / ".git/compounded/head", me.store_git("rev-parse", "main"))


def only(me, pattern):
    return str(next(me.store.glob(pattern)).relative_to(me.store))


@pytest.fixture
def old(me):
    """A store of format 1, with text in the encodings that it guessed and a record that it let through."""
    me.repository(remote="https://example.com/a/b.git")
    me.propose("job", "trusted")
    me.ok("decision", "Use Redis", "Two workers")
    decision, skill = only(me, "projects/*/decision/*/*.md"), skill_text("job", "Servez le café.").encode("cp1252")
    files = {
        "format.json": '{"version": 1}',
        "USER.md": "- café – “short”\r\n".encode("cp1252"),
        "topics/naming.md": "Größe zählt\n".encode("utf-16-le"),
        decision: (me.store / decision).read_text().replace("alternatives: []", "alternatives: 7"),
        only(me, "versions/job/*/SKILL.md"): skill,
        "skills/.trusted/job/SKILL.md": skill,
    }
    commit_as_is(me, files)
    me.store_git("bundle", "create", me.home / "old.bundle", "main")
    return me


def assert_whole(me):
    assert "- café – “short”" in me.ok("user", "show")
    assert "Größe zählt" in me.ok("note", "show", "naming")
    assert "Servez le café." in me.skill("job")["content"]
    assert me.skill("job")["tier"] == "trusted"
    assert me.json("decision", "list")[0]["source"] == {"alternatives": 7}
    assert json.loads((me.store / "format.json").read_text()) == {"version": layout.FORMAT}
    assert me.run("doctor").code == 0
    me.assert_sound()


def test_a_store_is_converted_in_one_commit(old):
    before = old.commits()
    assert "café – “short”" in old.context("SessionStart", source="startup")
    assert_whole(old)
    assert old.commits() == before + 1
    assert "nothing to undo" in old.refused("undo", "main")
    assert "“short”" in old.ok("show", "USER.md", "--at", "main~1")


@pytest.mark.parametrize("receiver", ["fresh", "used"])
def test_a_bundle_is_converted_on_its_way_in(old, other, receiver):
    other.repository(remote="https://example.com/a/b.git")
    if receiver == "used":
        other.ok("user", "add", "mine")
    other.ok("import", old.home / "old.bundle", "--yes")
    assert_whole(other)
    assert not other.json("import", old.home / "old.bundle")["changed"]


def test_two_machines_that_were_upgraded_apart_merge(old, other):
    other.ok("import", old.home / "old.bundle", "--yes")
    old.ok("user", "add", "from here")
    other.ok("user", "add", "from there")
    assert other.send_to(old)["conflicts"] == 0
    assert old.ok("user", "show") == "- café – “short”\n- from here\n- from there\n"


def test_an_uncommitted_edit_does_not_hold_up_the_upgrade(old):
    write(old.store / "USER.md", "- edited meanwhile\n")
    assert old.ok("user", "show") == "- edited meanwhile\n"
    assert [entry["action"] for entry in old.json("log", "-n", "2")] == ["hand-edit", "upgrade"]


def test_what_came_before_the_upgrade_can_be_undone(old):
    commit_as_is(old, {"USER.md": "- café – “short”\r\n- naïve\r\n".encode("cp1252")})
    old.ok("undo")
    assert old.ok("user", "show") == "- café – “short”\n"


@pytest.fixture
def later(me, other):
    """Two machines, of which the first has format 2, with files, fields and events that the person made up."""
    for machine in (me, other):
        machine.repository(remote="https://example.com/a/b.git")
    me.propose("job", "verified")
    me.ok("task", "add", "one")
    me.send_to(other)
    task, events = only(me, "projects/*/task/*/*.md"), only(me, "events/job/*.jsonl")
    files = {
        **dict.fromkeys((*LATER_FILES, f"{task.rsplit('/', 3)[0]}/gadget/ab/x.md"), b"\xff later\n"),
        task: (me.store / task).read_text().replace("---\n", '---\nweight: {"kg": [1]}\n', 1),
        events: (me.store / events).read_text() + json.dumps(LATER_EVENT, sort_keys=True) + "\n",
        "config.json": {"learn": {"caps": {"daily": 3}}},
        "format.json": {"version": 2, "features": ["habits"]},
    }
    commit_as_is(me, files)
    return files


def test_unknown_files_fields_and_events_survive_work_and_merges(me, other, later):
    other.ok("skill", "use", "job")
    me.send_to(other)
    for command in ("task start one", "config set silentMode true", "skill use job", "undo", "doctor --fix", "why job"):
        assert other.run(*command.split()).err == ""
    other.ok("dashboard", "page.html")
    me.ok("skill", "use", "job")
    other.send_to(me)
    assert all(
        (me.store / "other" / path).read_bytes() == content for path, content in later.items() if path in LATER_FILES
    )
    assert json.dumps(LATER_EVENT, sort_keys=True) in me.store_git("grep", "-h", "endorsed")
    assert me.json("task", "show", "one")["weight"] == {"kg": [1]}
    assert me.skill("job")["uses"] == 2
    assert json.loads((me.store / "config.json").read_text())["learn"] == {"caps": {"daily": 3}}
    assert "features" in (me.store / "format.json").read_text()
    assert me.conflicts() == []


def test_a_file_of_an_unknown_kind_that_both_sides_changed_loses_neither_side(me, other, later):
    commit_as_is(other, {"other/habits/lint.md": b"\xfe other\n"})
    other.send_to(me)
    assert (me.store / "other/habits/lint.md").read_bytes() == b"\xff later\n"
    me.ok("review", "accept", "--other", me.conflicts()[0]["id"])
    assert (me.store / "other/habits/lint.md").read_bytes() == b"\xfe other\n"


def test_someone_elses_unknown_files_stay_out(me, machines, later):
    stranger = machines("stranger")
    me.ok("export", "share.bundle", "--project", "--include", "history")
    stranger.ok("import", me.cwd / "share.bundle")
    assert not list(stranger.store.glob("**/gadget"))
