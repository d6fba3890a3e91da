import os
import subprocess
import time

import pytest

from compounded.store.base import secrets
from support.machine import TOKEN, write

SECRET = "correct horse battery staple"


def holds(machine, words):
    """Every place of ours that still has the words: git objects, files, and the objects of backups."""
    machine.settle()
    repositories = [machine.store]
    for number, backup in enumerate(machine.config.glob("compounded-backups/*.bundle")):
        repositories.append(machine.home / f"clone-{time.time_ns()}-{number}")
        machine.git("clone", backup, repositories[-1])
    dump = ["git", "cat-file", "--batch-all-objects", "--batch"]
    found = [
        path for path in repositories if words.encode() in subprocess.run(dump, cwd=path, capture_output=True).stdout
    ]
    return found + [
        path for path in machine.config.rglob("*") if path.is_file() and words.encode() in path.read_bytes()
    ]


def test_log_filters_show_and_why(me):
    me.repository()
    me.ok("user", "add", "first line")
    earlier = me.json("log")[0]["commit"]
    me.ok("user", "add", "second line", CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="abc")
    key = me.json("task", "add", "a task", CLAUDE_CODE_SESSION_ID="abc")["id"]
    counts = [
        len(me.json("log", *flags))
        for flags in (
            ["user"],
            [key[:6]],
            ["--session", "abc"],
            ["--actor", "agent"],
            ["--action", "task-add"],
            ["--until", "yesterday"],
            ["-n", "2"],
        )
    ]
    assert counts == [3, 1, 2, 1, 1, 0, 2]
    line = me.json("why", "second line")[0]
    assert (line["actor"], line["session"]) == ("agent", "abc") and me.json("why", "USER.md:1")[0]["commit"] == earlier
    assert "branch: main" in me.ok("why", key)
    assert (
        "+- first line" in me.ok("show", earlier[:7])
        and "+a task" in me.ok("diff")
        and "second" in me.ok("diff", f"{earlier}..")
    )
    assert me.json("show", "--at", earlier)["user"] == "- first line\n" and "a task" in me.ok("show", "--at", "today")
    assert me.ok("show", "USER.md", "--at", earlier) == "- first line\n"
    assert "only one way" in me.refused("log", "--since", "01/02/2026") and "no commit" in me.refused("show", "nothing")


def test_undoing_an_old_commit_keeps_what_came_later(me):
    assert "nothing to undo" in me.refused("undo")
    for line in ("one", "two", "three"):
        me.ok("user", "add", line)
    middle = me.json("log")[1]["commit"]
    me.ok("undo", middle)
    assert me.json("user", "show")["text"] == "- one\n- three" and "nothing left" in me.refused("undo", middle)


def test_a_session_is_undone_in_one_commit_that_survives_a_merge(me, other):
    me.propose("deploy", "verified")
    me.env["CLAUDE_CODE_SESSION_ID"] = "bad-afternoon"
    me.ok("user", "add", "wrong")
    me.ok("task", "add", "wrong task")
    adopted = me.json("task", "add", "adopted task")["id"]
    me.ok("skill", "correct", "deploy")
    me.propose("junk")
    me.propose("useful", "verified")
    del me.env["CLAUDE_CODE_SESSION_ID"]
    me.ok("user", "add", "right")
    me.ok("task", "start", adopted)
    me.ok("skill", "use", "useful")
    me.send_to(other)
    other.ok("user", "add", "elsewhere")
    before = me.commits()
    assert len(me.json("undo", "--session", "bad-after")["stays"]) == 2 and me.commits() == before + 1
    assert me.tasks() == ["adopted task"]
    undone = me.json("log")[0]["commit"]
    other.send_to(me)
    assert me.json("user", "show")["text"] == "- right\n- elsewhere"
    assert {row["name"]: row["tier"] for row in me.json("skill", "list")} == {
        "deploy": "verified",
        "useful": "verified",
    }
    me.ok("undo", undone)
    assert "wrong task" in me.tasks() and me.skill("junk") and me.skill("deploy")["tier"] == "proposed"


@pytest.mark.parametrize(
    "value",
    [
        TOKEN,
        "AKIA" + "Q7R2M4X9T1B5N8KD",
        "postgres://app:s3cr3tPw9@db.internal/x",
        "sk-ant-api03-" + "aZ9_" * 12,
        "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow1B" * 9,
    ],
    ids=["github", "aws", "url", "anthropic", "key"],
)
def test_a_secret_stops_at_every_door(me, value):
    doors = [
        ("user", "add", value),
        ("decision", "x", "y", value),
        ("knowledge", "add", value, "x"),
        ("memory", "write", "x", "--description", "d", "--text", value),
        ("import", write(me.cwd / "in.json", {"tasks": [{"description": value}]})),
    ]
    for door in doors:
        error = me.refused(*door)
        assert "looks like" in error and value[-12:] not in error
    assert holds(me, value[-12:]) == []
    me.ok(*doors[0], "--allow-secret")
    me.ok("user", "add", "an allowed secret does not block later changes")


@pytest.mark.parametrize(
    "value",
    [
        "ghp_your_github_token",
        "ghp_" + "x" * 36,
        "AKIAIOSFODNN7EXAMPLE",
        "https://user:${PASSWORD}@host/x",
        "postgres://user:password@localhost",
        "a94a8fe5ccb19ba61c4c0873d391e987982fbbd3",
        "123e4567-e89b-12d3-a456-426614174000",
        "http://localhost:8000/@me",
        "task-" + "a1" * 20,
    ],
)
def test_placeholders_hashes_and_ids_pass(value):
    assert secrets.find(value) == []


def test_a_hand_edit_with_a_secret_stays_on_disk_uncommitted_and_uninjected(me):
    me.ok("user", "add", "safe")
    edited = write(me.store / "USER.md", f"- safe\n- {TOKEN}\n")
    reply = me.hook("SessionStart", source="startup")
    assert TOKEN not in str(reply) and "safe" in str(reply) and "USER.md, line 2" in reply["systemMessage"]
    assert holds(me, TOKEN) == [edited]
    me.ok("status", "--allow-secret")
    me.assert_sound()


def test_a_purged_text_is_gone_and_an_older_bundle_does_not_bring_it_back(hooked, other):
    me = hooked
    me.ok("user", "add", f"the password is {SECRET}")
    me.ok("task", "add", f"rotate {SECRET}")
    me.propose("deploy", "trusted", body=f"log in with {SECRET}")
    me.ok("backup")
    me.send_to(other)
    other.ok("user", "add", "later, elsewhere")
    me.refused("purge", "--text", SECRET)
    assert "own formats" in me.refused("purge", "--text", "machine", "--yes")
    assert "other machines" in me.ok("purge", "--text", SECRET, "--yes")
    assert holds(me, "horse") == [] and me.skill("deploy")["tier"] == "trusted"
    other.send_to(me)
    assert holds(me, "horse") == []
    assert me.json("user", "show")["text"] == "- the password is PURGED\n- later, elsewhere"
    me.send_to(other)
    assert holds(other, "horse") == [] and other.tree() == me.tree()
    assert [entry["action"] for entry in other.json("log")].count("task-add") == 1
    me.assert_sound()
    other.assert_sound()


def test_a_record_or_a_skill_is_purged_whole_also_from_the_remote(hooked, other):
    me, remote = hooked, hooked.home / "remote.git"
    key = me.json("task", "add", SECRET)["id"]
    me.ok("task", "add", "stays")
    me.ok("task", "delete", key)
    me.propose("deploy", "trusted", body=SECRET)
    me.git("init", "--bare", remote)
    me.ok("sync", remote)
    other.ok("sync", remote)
    other.ok("user", "add", "unsent")
    me.ok("purge", key, "--yes")
    me.ok("purge", "deploy", "--yes")
    other.ok("sync")
    me.ok("sync")
    assert holds(me, SECRET) == holds(other, SECRET) == [] and SECRET not in me.git("log", "-p", "main", cwd=remote)
    assert me.tasks() == ["stays"] and "unsent" in me.ok("user", "show")


def half_merge(me):
    me.store_git("checkout", "-b", "side", "main~1")
    write(me.store / "USER.md", "other\n")
    me.store_git("commit", "-am", "side")
    me.store_git("checkout", "main")
    me.store_git("merge", "side", check=False)


def stale_lock(me):
    os.utime(write(me.store / ".git/index.lock", ""), (time.time() - 600,) * 2)


def commit_nonsense(me):
    write(me.store / "config.json", "{nonsense")
    me.store_git("commit", "-am", "mine")


def corrupt_object(me):
    blob = me.store_git("rev-parse", "main:USER.md")
    path = me.store / f".git/objects/{blob[:2]}/{blob[2:]}"
    path.unlink()
    path.write_text("")


FAULTS = {
    "half-finished merge": half_merge,
    "checkout": lambda me: me.store_git("checkout", "main~1"),
    "stale lock": stale_lock,
    "invalid commit": commit_nonsense,
    "invalid edit": lambda me: write(me.store / "config.json", "[1"),
    "corrupt object": corrupt_object,
    "HEAD": lambda me: write(me.store / ".git/HEAD", ""),
    "ref": lambda me: write(me.store / ".git/refs/heads/main", "\0" * 41),
    "lost ref": lambda me: (me.store / ".git/refs/heads/main").unlink(),
    "git index": lambda me: write(me.store / ".git/index", "garbage"),
    "mode": lambda me: me.store.chmod(0o755),
    "plugin": lambda me: (me.plugin / "compounded/hooks/hooks.json").unlink(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_doctor_names_and_repairs(hooked, fault):
    me = hooked
    me.ok("user", "add", "precious")
    me.ok("doctor")
    FAULTS[fault](me)
    assert "Hint" in me.refused("doctor")
    assert "fixed" in me.ok("doctor", "--fix")
    me.ok("user", "add", "more")
    assert me.json("user", "show")["text"] == "- precious\n- more"
    me.assert_sound()


def test_the_persons_own_revert_and_an_outer_repository_are_understood(me):
    me.repository(me.config)
    me.propose("deploy", "trusted")
    me.store_git("revert", "--no-edit", "HEAD")
    assert me.skill("deploy")["tier"] == "proposed" and me.json("log")[0]["action"] == "git"
    assert (
        "inside another git repository" in me.ok("doctor")
        and me.git("rev-list", "--count", "HEAD", cwd=me.config) == "1"
    )


def test_a_purge_says_what_it_would_touch_and_spares_stored_times(me):
    me.ok("task", "add", SECRET)
    assert me.json("purge", "--text", SECRET, "--dry-run")["commits"] == 1
    assert "own formats" in me.refused("purge", "--text", time.strftime("%Y-%m", time.gmtime()), "--yes")
    assert "No commit held" in me.run("purge", "--text", "a misspelling", "--yes").err
    assert "nothing to undo" in me.refused("undo") and me.tasks() == [SECRET]


def test_a_secret_in_the_persons_own_commit_is_pointed_out(me):
    me.ok("user", "add", "first")
    write(me.store / "USER.md", f"- {TOKEN}\n")
    me.store_git("commit", "-am", "Mine")
    assert "GitHub token in USER.md" in me.run("status").err
    report = me.ok("doctor")
    assert "GitHub token" in report and TOKEN not in report


def test_why_finds_knowledge_by_key_and_the_origin_of_a_line_that_was_undone_twice(me):
    me.ok("knowledge", "add", "port", "8080")
    me.ok("user", "add", "tabs")
    for _ in range(2):
        me.ok("undo")
    assert [entry["action"] for entry in me.json("why", "port")] == ["knowledge-add"]
    assert [entry["action"] for entry in me.json("why", "tabs")] == ["undo", "user-add"]


def test_a_purge_reaches_uncommitted_files_and_other_refs(me):
    me.ok("user", "add", SECRET)
    me.store_git("tag", "mine")
    copies = [write(me.store / name, SECRET) for name in ("USER.md~", ".git/compounded/drafts/1-USER.md")]
    me.ok("purge", "--text", "-", "--yes", stdin=SECRET + "\n")
    assert [copy.read_text() for copy in copies] == ["PURGED"] * 2
    assert SECRET not in me.store_git("cat-file", "--batch-all-objects", "--batch")


def test_doctor_sets_aside_what_the_person_committed_in_a_broken_form(me):
    me.ok("task", "add", "whole")
    file = next(me.store.glob("projects/*/task/*/*.md"))
    write(file, "---\npriority: [\n")
    me.store_git("commit", "-am", "Mine")
    assert "left out" in me.run("task", "list").err and file.name in me.refused("doctor")
    me.ok("doctor", "--fix")
    assert me.tasks() == ["whole"] and list(me.store.glob(f".git/compounded/set-aside/**/{file.name}"))


def test_memory_is_shown_as_it_was(me):
    me.ok("task", "add", "first")
    me.topic("note", "A note", "old text")
    me.propose("deploy", "verified")
    then = me.store_git("rev-parse", "main")
    me.topic("note", "A note", "new text")
    assert all(part in me.ok("show", "--at", then) for part in ("first", "old text", "deploy"))
    assert "old text" in me.ok("show", "note", "--at", then) and "new text" in me.ok("show", "note", "--at", "today")
    assert "+new text" in me.ok("diff", f"{then}..main")


def test_a_purge_leaves_the_subjects_of_other_lines(me):
    for line in (SECRET, "harmless"):
        me.ok("user", "add", line)
    me.ok("purge", "--text", SECRET, "--yes")
    assert [entry["subject"] for entry in me.json("log", "USER.md")][:2] == ["user: harmless", "(description purged)"]
