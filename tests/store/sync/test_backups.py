import os
import shutil
import subprocess
from unittest import mock

from compounded.store.core import limits
from support.machine import TOKEN, write


def test_backups_survive_the_store_and_a_new_store_does_not_age_them_out(me):
    for number in range(10):
        me.ok("user", "add", f"line {number}")
    me.settle()
    for row in me.json("backup", "list"):
        os.rename(row["file"], row["file"].replace(row["name"], "2020" + row["name"][4:]))
    real = me.json("backup", "list")[0]
    shutil.rmtree(me.store)
    me.ok("backup")
    me.ok("backup", "restore")
    assert "line 9" in me.ok("user", "show")
    newest = me.json("backup")["name"]
    assert real["name"] not in me.ok("backup", "list")
    me.ok("user", "add", "regretted")
    me.refused("backup", "restore", newest)
    me.ok("backup", "restore", newest, "--yes")
    assert "regretted" not in me.ok("user", "show")


def test_a_backups_age_is_in_its_name_and_not_its_file_time(me):
    me.ok("config", "set", "autoBackup", "false")
    for number in range(3):
        me.ok("task", "add", f"task {number}")
        os.utime(me.json("backup")["file"], (1000 - number,) * 2)
    newest = me.json("backup")["name"]
    names = [row["name"] for row in me.json("backup", "list")]
    assert len(names) == 4
    assert names == sorted(names, reverse=True)
    assert names[0] == newest


def test_a_backup_is_restored_whatever_the_store_held(me):
    me.ok("task", "add", f"allowed {TOKEN}", "--allow-secret")
    for name, content in (("A.md", "one"), ("a.md", "---\ntype: odd\n---\ntwo")):
        write(me.store / "topics" / name, content)
    me.store_git("add", "topics")
    me.store_git("commit", "-m", "My own")
    me.ok("backup")
    tree = me.tree()
    me.settle()
    shutil.rmtree(me.store)
    me.ok("backup", "restore")
    assert me.tree() == tree


def test_a_history_is_not_refused_for_the_sum_of_its_versions(me, other):
    me.ok("status")
    body, stream = "A line of a long topic.\n" * 40_000, []
    for number in range(40):
        content = f"{body}{number}\n"
        stream.append(
            f"commit refs/heads/main\ncommitter t <t@example.com> 1 +0000\ndata 0\n{'from main^0' * (not number)}"
        )
        stream.append("\n" * (not number) + f"M 644 inline topics/long.md\ndata {len(content)}\n{content}\n")
    subprocess.run(
        ["git", "fast-import", "--quiet"], input="".join(stream).encode(), cwd=me.store, env=me.env, check=True
    )
    me.store_git("reset", "--hard")
    me.ok("export", "all.tar.gz")
    with mock.patch.multiple(limits, ARCHIVE=1000, BUNDLE_CHANGES=0, IMPORT_FILE=1000):
        other.ok("import", me.cwd / "all.tar.gz")
    assert other.tree() == me.tree()


def test_a_store_restored_from_a_backup_knows_of_later_purges(me):
    me.ok("user", "add", "my Otterpass")
    me.ok("export", me.home / "old.bundle")
    me.ok("backup")
    me.ok("purge", "--text", "Otterpass", "--yes")
    me.settle()
    shutil.rmtree(me.store)
    me.ok("backup", "restore", "--yes")
    me.ok("import", me.home / "old.bundle", "--yes")
    assert me.json("user", "show")["text"] == "- my PURGED"


def test_a_damaged_backup_names_the_one_before(me):
    me.ok("config", "set", "autoBackup", "false")
    older = me.json("backup")["name"]
    me.ok("user", "add", "coffee")
    newest = me.json("backup")["file"]
    os.truncate(newest, os.path.getsize(newest) - 50)
    shutil.rmtree(me.store)
    assert f"backup restore {older}" in me.refused("backup", "restore")
