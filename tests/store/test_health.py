import errno
import os
import shutil
import stat
import time
from unittest import mock

import pytest

from compounded.store.search import connection
from support.machine import write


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
    assert me.skill("deploy")["tier"] == "proposed"
    assert me.json("log")[0]["action"] == "git"
    assert me.git("rev-list", "--count", "HEAD", cwd=me.config) == "1"
    assert "around the store" not in me.ok("doctor")
    me.git("add", "-f", "compounded", cwd=me.config)
    assert "around the store tracks compounded" in me.ok("doctor")


def test_doctor_sets_aside_what_the_person_committed_in_a_broken_form(me):
    me.ok("task", "add", "whole")
    file = next(me.store.glob("projects/*/task/*/*.md"))
    write(file, "---\npriority: [\n")
    me.store_git("commit", "-am", "Mine")
    assert "left out" in me.run("task", "list").err
    assert file.name in me.refused("doctor")
    me.ok("doctor", "--fix")
    assert me.tasks() == ["whole"]
    assert list(me.store.glob(f".git/compounded/set-aside/**/{file.name}"))


def test_a_disk_without_locks_is_named(me):
    with mock.patch("fcntl.flock", side_effect=OSError(errno.ENOLCK, "No locks available")):
        assert "network share" in me.refused("task", "add", "one")


def test_a_share_without_hard_links_or_folder_syncs_works(me):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    with mock.patch("os.link", side_effect=OSError(errno.ENOTSUP, "Not supported")), mock.patch("os.fsync", fsync):
        me.ok("task", "add", "one")
    assert me.tasks() == ["one"]


def test_an_sqlite_without_full_text_search_is_named(me):
    with mock.patch.object(connection, "_SCHEMA", connection._SCHEMA.replace("USING fts5(", "USING fts5_absent(")):
        me.ok("user", "add", "still works")
        assert "FTS5" in me.refused("search", "works")
        assert "FTS5" in me.refused("doctor")
    assert "still works" in me.ok("user", "show")


@pytest.mark.parametrize("place", [".claude/settings.json", "project/.claude/settings.local.json"])
def test_doctor_notices_that_hooks_are_off(hooked, place):
    assert "disableAllHooks" not in hooked.ok("doctor")
    write(hooked.home / place, {"disableAllHooks": True})
    assert f"{place} sets disableAllHooks" in hooked.ok("doctor")


@pytest.mark.parametrize("part", ["refs", "config"])
def test_doctor_mends_gits_own_small_files(me, part):
    me.ok("task", "add", "one")
    me.settle()
    me.store_git("pack-refs", "--all")
    if part == "refs":
        shutil.rmtree(me.store / ".git/refs")
    else:
        write(me.store / ".git/config", bytes(100))
    assert f".git/{part} is" in me.refused("doctor")
    me.ok("doctor", "--fix")
    me.ok("task", "add", "two")
    assert me.tasks() == ["one", "two"]
