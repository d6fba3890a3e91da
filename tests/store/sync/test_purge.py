import itertools
import shutil
import time

import pytest

from support.history import holds
from support.machine import write


def test_a_purge_from_elsewhere_asks_before_it_takes_a_newer_value(pair):
    me, other = pair
    for key in ("url", "untouched"):
        me.ok("knowledge", "add", key, "leaked")
    me.send_to(other)
    other.ok("knowledge", "add", "url", "replaced")
    bundle = me.home / "purged.bundle"
    me.ok("purge", "untouched", "--yes")
    me.ok("export", bundle)
    other.ok("import", bundle)
    me.ok("purge", "url", "--yes")
    me.ok("export", bundle, "--force")
    assert "has changed here since" in other.refused("import", bundle)
    assert other.ok("knowledge", "get", "url") == "replaced\n"
    other.ok("import", bundle, "--yes")
    assert other.json("knowledge", "list") == []


SECRET = "correct horse battery staple"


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
    assert holds(me, "horse") == []
    assert me.skill("deploy")["tier"] == "trusted"
    other.send_to(me)
    assert holds(me, "horse") == []
    assert me.json("user", "show")["text"] == "- the password is PURGED\n- later, elsewhere"
    me.send_to(other)
    assert holds(other, "horse") == []
    assert other.tree() == me.tree()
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
    assert holds(me, SECRET) == holds(other, SECRET) == []
    assert SECRET not in me.git("log", "-p", "main", cwd=remote)
    assert me.tasks() == ["stays"]
    assert "unsent" in me.ok("user", "show")


def test_a_purge_says_what_it_would_touch_and_spares_stored_times(me):
    me.ok("task", "add", SECRET)
    assert me.json("purge", "--text", SECRET, "--dry-run")["commits"] == 1
    assert "own formats" in me.refused("purge", "--text", time.strftime("%Y-%m", time.gmtime()), "--yes")
    assert "No commit held" in me.run("purge", "--text", "a misspelling", "--yes").err
    assert "nothing to undo" in me.refused("undo")
    assert me.tasks() == [SECRET]


def test_a_purge_reaches_uncommitted_files_and_other_refs(me):
    me.ok("user", "add", SECRET)
    me.store_git("tag", "mine")
    copies = [write(me.store / name, SECRET) for name in ("USER.md~", ".git/compounded/drafts/1-USER.md")]
    me.ok("purge", "--text", "-", "--yes", stdin=SECRET + "\n")
    assert [copy.read_text() for copy in copies] == ["PURGED"] * 2
    assert SECRET not in me.store_git("cat-file", "--batch-all-objects", "--batch")


def test_a_purge_leaves_the_subjects_of_other_lines(me):
    for line in (SECRET, "harmless"):
        me.ok("user", "add", line)
    me.ok("purge", "--text", SECRET, "--yes")
    assert [entry["subject"] for entry in me.json("log", "USER.md")][:2] == ["user: harmless", "(description purged)"]


LEAK = "zebrasecret99"


@pytest.fixture
def leaky(hooked):
    """The text is in preferences, a record, a skill's copy, a stash, a tag, a backup and the remote."""
    me = hooked
    me.ok("config", "set", "autoBackup", "false")
    me.ok("user", "add", f"leak {LEAK}")
    me.ok("task", "add", f"rotate {LEAK}")
    me.propose("deploy", "trusted", f"Log in with {LEAK}.")
    me.store_git("tag", "-a", "kept", "-m", f"Holds {LEAK}")
    for number in range(2):
        write(me.store / "USER.md", f"- draft {number} {LEAK}\n")
        me.store_git("stash")
    me.ok("backup")
    me.git("init", "--bare", me.home / "remote.git")
    me.ok("sync", me.home / "remote.git")
    return me


def assert_unharmed(me):
    assert me.tasks() == ["rotate PURGED"]
    assert me.skill("deploy")["tier"] == "trusted"
    assert "Log in with PURGED" in (me.plugin / "learned/skills/deploy/SKILL.md").read_text()
    drafts = [me.store_git("show", f"stash@{{{number}}}:USER.md") for number in range(2)]
    assert drafts == ["- draft 1 PURGED", "- draft 0 PURGED"]
    assert me.store_git("cat-file", "-t", "kept") == "tag"
    me.assert_sound()


@pytest.mark.parametrize("half", [0, 1])
def test_a_purge_is_whole_or_not_begun_at_whichever_git_call_it_is_killed(leaky, half):
    me, calls, saved = leaky, leaky.home / "calls", leaky.home.with_name("saved")
    me.wrap_git(
        f'[ -z "$KILL_AT" ] || {{ printf x >> {calls}; '
        f'[ "$(cat {calls})" != "$KILL_AT" ] || {{ kill -9 $PPID; exit 1; }}; }}'
    )
    shutil.copytree(me.home, saved, symlinks=True)
    begun = []
    for step in itertools.count(1 + half, 2):
        shutil.rmtree(me.home)
        shutil.copytree(saved, me.home, symlinks=True)
        if me.spawn("purge", "--text", LEAK, "--yes", KILL_AT="x" * step).code == 0:
            break
        me.run("sync")  # Whatever comes next carries it through, and the remote does not bring the text back.
        begun.append(LEAK not in me.ok("user", "show"))
        if begun[-1]:
            assert holds(me, LEAK) == [], step
            assert_unharmed(me)
        else:
            assert "fixed" not in me.ok("doctor", "--fix"), step
            assert LEAK in me.tasks()[0], step
    assert begun == sorted(begun)
    assert sum(begun) > 10


def test_doctor_finishes_a_purge(leaky):
    me = leaky
    me.wrap_git('case "$*" in *"update-ref refs/heads/main"*) [ -z "$KILL" ] || { kill -9 $PPID; exit 1; };; esac')
    me.spawn("purge", "--text", LEAK, "--yes", KILL="1")
    assert holds(me, LEAK)
    me.ok("doctor", "--fix")
    assert holds(me, LEAK) == []


def test_a_cloud_drives_copies_inside_git_do_not_keep_the_text(leaky):
    me = leaky
    blob = me.store_git("rev-parse", "main:USER.md")
    for name in ("refs/heads/main", f"objects/{blob[:2]}/{blob[2:]}"):
        shutil.copy(me.store / ".git" / name, me.store / ".git" / f"{name} (conflicted copy)")
    assert "stray copy" in me.refused("doctor")
    me.ok("purge", "--text", LEAK, "--yes")
    assert holds(me, LEAK) == []
    assert not list(me.store.glob(".git/objects/*/* (*"))
    assert_unharmed(me)


@pytest.mark.parametrize("puller", ["the machine that purged", "the other"])
def test_a_plain_git_pull_does_not_publish_the_text_again(pair, puller):
    me, other = pair
    remote = me.home / "remote.git"
    me.git("init", "--bare", remote)
    me.ok("task", "add", f"rotate {LEAK}")
    for machine in pair:
        machine.ok("sync", remote, "--yes")
    me.ok("purge", me.json("task", "show", f"rotate {LEAK}")["id"], "--yes")
    machine, source = (other, remote) if puller == "the other" else (me, other.store)
    machine.store_git("pull", "--no-rebase", "--no-edit", "-X", "ours", source, "main")
    machine.ok("sync", "--yes")
    assert LEAK not in me.git("--git-dir", remote, "log", "-p", "main")
    assert holds(machine, LEAK) == []
    assert machine.tasks() == ["shared task"]


def test_a_killed_sync_leaves_no_history_that_a_purge_misses(leaky, other):
    other.wrap_git('case "$*" in *diff-tree*) [ -z "$KILL" ] || { kill -9 $PPID; exit 1; };; esac')
    (temporary := other.home / "tmp").mkdir()
    other.spawn("sync", leaky.home / "remote.git", "--yes", KILL="1", TMPDIR=str(temporary))
    assert list(other.store.glob(".git/compounded/scratch/*/objects/pack/*.pack"))
    other.ok("purge", "--text", LEAK, "--yes")
    assert not list(other.store.glob(".git/compounded/scratch/*"))
    assert not list(temporary.iterdir())


def test_two_purges_do_not_make_one_topic_of_two(me):
    for name in ("acme", "wayne"):
        me.topic(f"{name}-prod", "d", f"notes {len(name)}")
    for name in ("acme", "wayne"):
        me.ok("purge", "--text", name, "--yes")
    assert sorted(row["body"] for row in me.json("note", "list")) == ["notes 4\n", "notes 5\n"]


def test_a_purge_names_a_stray_file_and_a_branch_that_it_renames(me):
    me.repository()
    me.git("checkout", "-b", "fix/acmecorp")
    me.ok("task", "add", "finish it")
    write(me.store / "notes.txt", "acmecorp")
    result = me.run("purge", "--text", "acmecorp", "--yes")
    assert "notes.txt" in result.out
    me.ok(*result.err.split("`compounded ")[1].split("`")[0].split())
    assert me.tasks() == ["finish it"]
