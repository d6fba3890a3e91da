import os
import shutil
import time


def test_backups_survive_the_store_and_a_new_store_does_not_age_them_out(me):
    for number in range(10):
        me.ok("user", "add", f"line {number}")
    me.settle()
    real = me.json("backup", "list")[0]
    os.utime(real["file"], (time.time() - 90 * 86400,) * 2)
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
