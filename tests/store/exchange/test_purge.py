import time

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


def test_a_purge_says_what_it_would_touch_and_spares_stored_times(me):
    me.ok("task", "add", SECRET)
    assert me.json("purge", "--text", SECRET, "--dry-run")["commits"] == 1
    assert "own formats" in me.refused("purge", "--text", time.strftime("%Y-%m", time.gmtime()), "--yes")
    assert "No commit held" in me.run("purge", "--text", "a misspelling", "--yes").err
    assert "nothing to undo" in me.refused("undo") and me.tasks() == [SECRET]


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
