import json
import random
import time
from datetime import datetime, timezone

import pytest

from support.machine import TOKEN, write


def head(me):
    return me.store_git("rev-parse", "main")


def memory(run):
    """All that steers an agent, as the commands show it. `run` gives a command's JSON."""
    skills = [(row["name"], row["tier"], row["version"], row["uses"], row["pinned"]) for row in run("skill", "list")]
    return {
        "user": run("user", "show"),
        "rules": [(row["name"], row["level"], row["text"]) for row in run("rule", "list")],
        "notes": sorted((row["id"], row["text"]) for row in run("note", "list")),
        "tasks": sorted((row["description"], row["status"]) for row in run("task", "list", "--all")),
        "skills": skills,
    }


def test_restore_shows_the_difference_asks_and_is_one_commit_that_undo_takes_back(me):
    me.ok("rule", "add", "small", "Keep it small", "--level", "advise")
    me.propose("deploy", "verified")
    then, before = head(me), memory(me.json)
    me.ok("rule", "edit", "small", "--text", "Keep it huge")
    me.ok("skill", "trust", "deploy", "--to", "autonomous")
    me.ok("note", "add", "The wombat host is slow")
    me.ok("config", "set", "learn.auto", "false")
    later, count = memory(me.json), me.commits()
    asked = me.run("restore", "--at", then)
    assert (asked.code, me.commits()) == (1, count)
    assert "-Keep it huge\n+Keep it small" in asked.out
    assert "skill deploy: autonomous -> verified" in asked.out
    me.ok("restore", "--at", then, "--yes")
    assert (memory(me.json), me.commits()) == (before, count + 1)
    assert "false" in me.ok("config", "get", "learn.auto")
    assert "as it was then" in me.ok("restore", "--at", then, "--yes")
    me.ok("undo")
    assert memory(me.json) == later
    me.assert_sound()


def test_one_thing_is_restored_even_after_its_deletion(me):
    me.ok("note", "add", "Staging resets", "--name", "stg")
    then = head(me)
    me.ok("note", "delete", "stg")
    me.ok("note", "add", "Another")
    me.ok("restore", "--at", then, "stg", "--yes")
    assert {row["text"] for row in me.json("note")} == {"Staging resets", "Another"}


def test_what_was_purged_or_withheld_does_not_come_back(me):
    me.ok("note", "add", "The code word is marzipan", "--name", "word", "--global")
    me.ok("purge", "word", "--yes")
    write(me.store / "USER.md", f"- My token is {TOKEN}\n")
    me.store_git("commit", "-am", "By hand")
    leaked = head(me)
    me.run("status")
    write(me.store / "USER.md", "- Clean\n")
    me.ok("restore", "--at", leaked, "--yes")
    assert me.json("note") == []
    assert TOKEN not in (me.store / "USER.md").read_text()
    assert TOKEN not in me.spawn("at", leaked, "--", me.program, "user", "show").out


@pytest.mark.parametrize("when", ["banana", "last blursday", "a", "5", "2026-13-45", "01/02/2026", "tomorrow", ""])
def test_nonsense_is_never_read_as_now(me, when):
    me.ok("note", "add", "One")
    assert "Error:" in me.refused("restore", "--at", when, "--yes")


def test_a_date_in_words_names_the_last_commit_by_then(me):
    me.ok("user", "add", "Old line")
    dated = {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}
    me.env |= dated
    me.store_git("commit", "--amend", "--no-edit")
    del me.env["GIT_COMMITTER_DATE"]
    me.ok("user", "add", "New line")
    assert "New line" not in me.ok("show", "--at", "last tuesday")
    assert "+- New line" in me.ok("diff", "last tuesday")
    assert [entry["subject"] for entry in me.json("log", "--since", "main~1")] == [me.json("log")[0]["subject"]]
    assert "restore --at" in me.refused("undo", "yesterday")


def test_at_is_read_only_and_gives_the_commands_status(me):
    me.ok("note", "add", "Old")
    then = head(me)
    me.ok("note", "add", "New")
    now = head(me)
    assert [row["text"] for row in json.loads(me.spawn("at", then, "--", me.program, "note", "--json").out)] == ["Old"]
    assert me.spawn("at", then, "--", "sh", "-c", "exit 7").code == 7
    for command in (["note", "add", "Lost"], ["config", "set", "editor", "vi"], ["install"]):
        assert "under `compounded at`" in me.spawn("at", then, "--", me.program, *command).err
    assert head(me) == now
    assert not list((me.store / ".git/compounded/scratch").iterdir())


def test_undo_of_a_plain_revert_brings_skills_back(me):
    me.ok("status")
    me.ok("user", "add", "First")
    base = head(me)
    me.propose("release", "verified")
    me.store_git("revert", "--no-commit", f"{base}..main")
    me.store_git("commit", "-m", "Back")
    me.ok("undo")
    assert me.skill("release")["tier"] == "verified"


def random_step(me, chance):
    name, words = chance.choice("ab"), f"Words {chance.random()}"
    steps = [
        ("user", "add", words),
        ("note", "add", words, "--name", name),
        ("note", "delete", name),
        ("task", "add", words),
        ("rule", "add", name, words, "--command", "rm"),
        ("rule", "level", name, chance.choice(["block", "ask"])),
        ("rule", "delete", name),
        ("skill", "propose", "-", "--hint", "a task"),
        ("skill", "propose", "-", "--hint", "a task"),
        ("skill", "trust", name, "--to", chance.choice(["verified", "trusted"])),
        ("skill", "trust", name, "--to", "trusted", "--candidate"),
        ("skill", chance.choice(["use", "correct", "pin", "rollback", "remove"]), name),
        ("undo",),
        ("restore", "--at", f"main~{chance.randint(1, 5)}", "--yes"),
    ]
    me.run(*chance.choice(steps), stdin=f"---\nname: {name}\ndescription: D\n---\n{words}\n")


@pytest.mark.parametrize("seed", range(4))
def test_after_any_history_restore_gives_what_at_shows_and_undo_what_was_before(me, seed):
    chance = random.Random(seed)
    me.ok("config", "set", "autoBackup", "false")
    for _ in range(40):
        random_step(me, chance)
    before = memory(me.json)
    for then in chance.sample(me.store_git("rev-list", "main~3").split(), 2):
        shown = memory(lambda *words, at=then: json.loads(me.spawn("at", at, "--", me.program, *words, "--json").out))
        commit = me.json("restore", "--at", then, "--yes")["commit"]
        assert memory(me.json) == shown
        if commit:
            me.ok("undo")
        assert memory(me.json) == before
    me.assert_sound()


def test_a_name_that_two_projects_use_means_the_callers(me):
    me.repository()
    elsewhere = me.repository(me.home / "elsewhere")
    for folder in (elsewhere, me.cwd):
        me.ok("rule", "add", "three", f"In {folder.name}", "--command", "t", cwd=folder)
        me.ok("note", "add", "It uses redis", "--name", "redis", cwd=folder)
    then = head(me)
    me.ok("rule", "delete", "three", "--yes")
    me.ok("note", "delete", "redis")
    me.ok("rule", "level", "three", "block", cwd=elsewhere)
    me.ok("rule", "add", "three", "Everywhere", "--command", "u", "--global")
    assert f"In {me.cwd.name}" in me.ok("show", "--at", then, "three")
    for name in ("three", "redis"):
        me.ok("restore", "--at", then, name, "--yes")
    assert [len(list(me.store.glob(f"**/{name}.md"))) for name in ("three", "redis")] == [3, 2]
    assert me.json("rule", "show", "three", cwd=elsewhere)["level"] == "block"
    assert "Nothing in the store" in me.refused("restore", "--at", then, "", "--yes")


@pytest.mark.parametrize("typed", ["2026-13-01", "2026/31/12", "12d4", "1234d"])
def test_nonsense_and_a_mistyped_hash_are_no_dates(me, typed):
    me.ok("user", "add", "A line")
    assert "not a date" in me.refused("log", "--until", typed)


def test_a_failure_of_at_itself_ends_a_bisect(me):
    for line in "abc":
        me.ok("user", "add", f"Line {line}")
    script = write(me.home / "trial.sh", "exit 0\n")
    assert me.spawn("at", "main", "--", script).code == 126
    me.store_git("bisect", "start", "--no-checkout", "main", "main~2")
    assert me.spawn("at", "no-such-time", "--", "true").code == 128


def test_a_purge_names_the_copy_of_a_running_at(me):
    me.ok("user", "add", "The word is marzipan")
    purge = ("env", "-u", "COMPOUNDED_HOME", me.program, "purge", "--text", "marzipan", "--yes")
    assert "running `compounded at`" in me.spawn("at", "main", "--", *purge).out


def test_a_date_has_this_machines_work_though_the_other_machine_merged_it(me, other):
    me.git("init", "--bare", remote := me.home / "remote.git")
    me.ok("user", "add", "Shared")
    for machine in (me, other):
        machine.ok("sync", remote, "--yes")
    me.ok("note", "add", "Mine", "--global")
    other.ok("note", "add", "Theirs", "--global")
    time.sleep(1.1)
    when = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    time.sleep(1.1)
    for machine in (me, other, me):
        machine.ok("sync")
    for machine, own in ((me, "Mine"), (other, "Theirs")):
        machine.ok("restore", "--at", when, "--yes")
        assert [row["text"] for row in machine.json("note")] == [own]
