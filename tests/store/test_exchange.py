import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compounded.store.model import text_merge
from compounded.store.model.line_merge import has_words
from support import histories
from support.machine import TOKEN, write


@pytest.fixture
def pair(me, other):
    """Two machines with one project and the same memory."""
    me.repository(remote="https://example.com/team/app")
    other.repository(remote="git@example.com:team/app.git")
    me.ok("user", "add", "shared line")
    me.ok("task", "add", "shared task")
    me.propose("deploy", "verified")
    me.send_to(other)
    return me, other


def cross(one, two):
    """Each imports what the other had before either merged."""
    for machine in (one, two):
        machine.ok("export", machine.home / "crossed.bundle", "--force")
    one.ok("import", two.home / "crossed.bundle", "--yes")
    two.ok("import", one.home / "crossed.bundle", "--yes")
    assert one.tree() == two.tree()
    one.assert_sound()


@pytest.mark.parametrize("name", ["all.bundle", "all.tar.gz"])
def test_a_fresh_machine_gets_the_same_memory_and_history(me, other, name):
    me.ok("user", "add", "one")
    me.propose("deploy", "autonomous")
    me.ok("skill", "use", "deploy")
    me.ok("pin", "deploy")
    me.ok("export", name)
    assert "--force" in me.refused("export", name)
    other.ok("status")
    assert "deploy" in other.refused("import", me.cwd / name)
    assert other.json("import", me.cwd / name, "--dry-run")["skills"] == ["deploy"] and other.commits() == 1
    other.ok("import", me.cwd / name, "--yes")
    assert other.json("skill", "list") == me.json("skill", "list") and other.json("log") == me.json("log")
    assert not other.json("import", me.cwd / name)["changed"]
    other.assert_sound()


def test_plain_git_clones_a_bundle_and_the_clone_is_a_store(me, other):
    me.ok("user", "add", "one")
    me.ok("export", "all.bundle")
    other.git("clone", me.cwd / "all.bundle", other.store)
    other.ok("user", "add", "two")
    assert other.json("user", "show")["text"] == "- one\n- two"


def test_both_sides_work_is_kept(pair):
    me, other = pair
    key = me.json("task", "list")[0]["id"]
    for machine, word in ((me, "mine"), (other, "yours")):
        machine.ok("user", "add", word)
        machine.ok("user", "add", "both")
        machine.ok("pattern", "add", "flaky", "again")
        machine.ok("skill", "use", "deploy")
        machine.ok("skill", "use", "deploy")
    me.ok("task", "edit", key, "--priority", "high")
    other.ok("task", "complete", key)
    cross(me, other)
    assert sorted(me.json("user", "show")["text"].split("\n")) == ["- both", "- mine", "- shared line", "- yours"]
    task, skill = me.json("task", "show", key), me.skill("deploy")
    assert (task["priority"], task["status"], skill["uses"], skill["tier"]) == ("high", "completed", 4, "trusted")
    assert len(me.json("log")[0]["parents"]) == 2 and me.json("conflicts") == []
    for machine in pair:
        machine.ok("pattern", "add", "flaky", "again")
    cross(me, other)
    assert me.json("pattern", "list")[0]["frequency"] == 3


def test_a_true_conflict_has_one_winner_and_keeps_the_loser(pair):
    me, other = pair
    key = me.json("task", "list")[0]["id"]
    for machine, word in ((me, "mine"), (other, "yours")):
        write(machine.store / "USER.md", f"- shared line, {word}\n")
        machine.ok("task", "edit", key, "--description", word)
    cross(me, other)
    for conflict in me.json("conflicts"):
        me.ok("conflicts", "restore", conflict["id"])
    me.send_to(other)
    assert other.tasks() == ["mine"] and other.json("user", "show")["text"] == "- shared line, mine"
    assert other.json("conflicts") == []


def test_a_deletion_carries_over_but_never_over_an_edit(pair):
    me, other = pair
    edited, untouched = me.json("task", "list")[0]["id"], me.json("task", "add", "untouched")["id"]
    me.send_to(other)
    me.ok("task", "delete", edited)
    me.ok("task", "delete", untouched)
    other.ok("task", "edit", edited, "--priority", "low")
    cross(me, other)
    assert me.tasks() == ["shared task"]


def test_unrelated_stores_merge_with_one_live_tier(me, other):
    me.propose("deploy", "trusted", body="mine")
    other.propose("deploy", "verified", body="yours")
    for machine, body in ((me, "shared\nmine\n"), (other, "shared\nyours\n")):
        machine.topic("style", "Style", body, "--global")
    cross(me, other)
    assert len(me.json("skill", "versions", "deploy")) == 2 and me.skill("deploy")["candidate"]
    assert me.json("memory", "show", "style")["body"] == "shared\nmine\nyours\n"


@pytest.mark.parametrize("seed", range(4))
def test_random_work_on_three_machines_converges(scratch, seed):
    assert histories.run(scratch, seed, steps=25) == []


MARKUP = ["## A", "## B", "### C", "  - nested", "| cell |", "```"]
LINES = st.lists(
    st.sampled_from(["- a", "- b", "- c", "# H", "", "some prose", "some prose!", *MARKUP]), max_size=8
).map(lambda lines: "".join(f"{line}\n" for line in lines))


@given(LINES, LINES, LINES)
def test_a_text_merge_is_symmetric_and_loses_no_new_line(base, ours, theirs):
    merged, conflicts = text_merge.merge(base, ours, theirs)
    assert (merged, conflicts) == text_merge.merge(base, theirs, ours)
    new = set(filter(has_words, (ours + theirs).splitlines())) - set(base.splitlines())
    assert new <= {*merged.splitlines(), *(other for _, other in conflicts)}


def test_undoing_an_import_keeps_later_work_and_deletes_nothing_elsewhere(pair):
    me, other = pair
    other.ok("task", "add", "theirs")
    other.ok("skill", "use", "deploy")
    other.send_to(me)
    imported = me.json("log")[0]["commit"]
    me.ok("task", "add", "later")
    me.ok("skill", "use", "deploy")
    backup = me.json("undo", imported)["backup"]
    assert (
        me.tasks() == ["later", "shared task"] and me.skill("deploy")["uses"] == 1 and me.store_git("rev-parse", backup)
    )
    me.send_to(other)
    assert other.tasks() == ["later", "shared task", "theirs"] and other.skill("deploy")["uses"] == 2
    other.ok("export", "again.bundle")
    assert "exported or synced" in other.refused("undo")
    me.assert_sound()


def test_a_share_holds_nothing_else_and_grants_no_trust(me, other):
    me.repository(remote="https://example.com/team/app")
    other.repository(remote="https://example.com/team/app")
    me.ok("user", "add", "PRIVATE")
    me.ok("task", "add", "PRIVATE", cwd=me.repository(me.home / "elsewhere"))
    me.ok("task", "add", "public")
    me.propose("deploy", "autonomous")
    for flags in (("--project",), ("--skill", "deploy")):
        me.ok("export", "share.bundle", "--force", *flags)
        clone = me.home / flags[0]
        me.git("clone", "share.bundle", clone)
        assert "PRIVATE" not in me.git("log", "-p", "--all", cwd=clone)
        other.ok("import", me.cwd / "share.bundle")
        assert not other.json("import", me.cwd / "share.bundle")["changed"]
    skill = other.skill("deploy")
    assert other.tasks() == ["public"] and (skill["tier"], skill["record"]["tier"]) == ("proposed", "autonomous")
    other.ok("export", "own.bundle")
    assert "shared" not in (other.store / "format.json").read_text()


def test_review_leaves_preferences_and_settings_alone(me, other):
    me.ok("user", "add", "mine")
    me.ok("config", "set", "memory.auto", "false")
    me.propose("deploy", "autonomous")
    me.topic("style", "Style", "text", "--global")
    me.send_to(other, "--review")
    assert other.json("user", "show")["text"] == "" and other.json("config", "get", "memory.auto")
    assert other.skill("deploy")["tier"] == "proposed" and len(other.json("memory", "list")) == 1


def test_since_needs_what_came_before(pair, machines):
    me, other = pair
    base = me.json("log")[0]["commit"]
    me.ok("user", "add", "new")
    assert me.json("export", "new.bundle", "--since", base)["commits"] == 1
    assert "prerequisite" in machines("third").refused("import", me.cwd / "new.bundle")
    assert other.json("import", me.cwd / "new.bundle")["user"]


def hostile(me, *entries):
    """A bundle whose last commit adds (mode, path, content) entries."""
    me.ok("user", "add", "one")
    for mode, path, content in entries:
        blob = me.store_git("hash-object", "-w", write(me.home / "blob", content))
        me.store_git("update-index", "--add", "--cacheinfo", f"{mode},{blob},{path}")
    me.store_git("commit", "--allow-empty", "-m", "hostile")
    me.store_git("bundle", "create", me.home / "bad.bundle", "main")
    return me.home / "bad.bundle"


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([("120000", "topics/link.md", "/etc/passwd")], "link"),
        ([("100644", ".gitattributes", "* filter=x")], "git's own"),
        ([("100644", "cache/index-1.db", "x")], "not a file that the store holds"),
        ([("100644", "topics/A.md", "a"), ("100644", "topics/a.md", "b")], "collide"),
        ([("100644", "topics/a.md", "---\ntype: odd\n---\nx")], "type must be"),
        ([("100644", "events/x/a-0.jsonl", "{}")], "event schema"),
        ([("100644", "format.json", '{"version": 9}')], "newer"),
        ([("100644", "topics/big.md", "0" * 21_000_000)], "20 MB"),
        ([("100644", "topics/leak.md", TOKEN)], "GitHub token"),
    ],
)
def test_a_bad_bundle_is_refused_and_nothing_enters(me, other, entries, cause):
    other.ok("user", "add", "mine")
    before = sorted((other.store / ".git/objects").rglob("*"))
    assert cause in other.refused("import", hostile(me, *entries), "--yes")
    assert sorted((other.store / ".git/objects").rglob("*")) == before and other.commits() == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-30], lambda data: data[:90], lambda data: data[:-99] + b"?" + data[-98:]]
)
def test_a_damaged_bundle_is_refused(me, other, damage):
    bundle = hostile(me)
    assert "truncated" in other.refused("import", write(bundle, damage(bundle.read_bytes())))


def test_two_machines_that_sync_at_once_converge(pair):
    me, other = pair
    remote = me.home / "remote.git"
    me.git("init", "--bare", remote)
    write(me.home / ".gitconfig", f'[url "{remote}"]\ninsteadOf = memory:\n[push]\ngpgSign = true\n')
    me.ok("user", "add", "mine")
    other.ok("user", "add", "yours")
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda job: job[0].spawn("sync", job[1]), ((me, "memory:"), (other, remote))))
    assert [result.code for result in results] == [0, 0], results
    me.ok("sync")
    other.ok("sync")
    assert me.json("log") == other.json("log") and "yours" in me.ok("user", "show")

    other.ok("config", "set", "sync.auto", "true")
    me.ok("user", "add", "later")
    me.ok("sync")
    other.hook("SessionStart", source="startup")
    other.settle()
    assert "later" in other.ok("user", "show")
    remote.rename(me.home / "away")
    result = other.run("sync")
    assert result.code == 0 and "offline" in result.err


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


MERGES = [
    ("## A/a/## B/b/", "## A/a/x/## B/b/", "## A/a/## B/b/x/", "## A/a/x/## B/b/x/"),
    ("", "- Py/  - four/", "- Go/  - four/", "- Go/  - four/- Py/  - four/"),
    ("", "- Py/  - a/", "- Py/  - b/", "- Py/  - a/  - b/"),
    ("", "## A/### Steps/- a/", "## B/### Steps/- b/", "## A/### Steps/- a/## B/### Steps/- b/"),
    ("## Do/k/## Never/a/", "## Do/k/", "## Do/k/## Never/a/push/", "## Do/k/## Never/push/"),
    ("## A/a/## B/b/", "## B/b/## A/a/", "## A/a/a2/## B/b/", "## B/b/## A/a/a2/"),
    ("## A/a/b/", "## Z/a/b/", "## A/a/b/c/", "## Z/a/b/c/"),
    ("", "P:/| k |/|-|/| 1 |/", "Q:/| k |/|-|/| 2 |/", "P:/| k |/|-|/| 1 |/Q:/| k |/|-|/| 2 |/"),
    ("pnpm 8/b/c/", "b/c/pnpm 8/", "pnpm 9/b/c/", "b/c/pnpm 9/"),
    ("", "- same/- a/", "## Tools/- same/", "- a/## Tools/- same/"),
    ("## A/a/", "## Z/a/", "", "## Z/"),
    ("", "# Me/- same/", "# You/- same/", "# Me/# You/- same/"),
]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("x\n", "x\n\n## Do\n\n- b\n", "x\n\n## Never\n\n- a\n", "x\n\n## Do\n\n- b\n\n## Never\n\n- a\n"),
        ("", "## A\n- same\n", "## B\n- same\n", "## A\n- same\n## B\n- same\n"),
        ("", "# Me\n\n- a\n- b\n", "# Me\n\n- c\n- a\n", "# Me\n\n- c\n- a\n- b\n"),
        ("", "```sh\ncd\na\n```\n", "```sh\ncd\nb\n```\n", "```sh\ncd\na\n```\n```sh\ncd\nb\n```\n"),
        *(tuple(text.replace("/", "\n") for text in row) for row in MERGES),
    ],
)
def test_sections_and_code_blocks_stay_whole(base, ours, theirs, merged):
    assert text_merge.merge(base, ours, theirs) == text_merge.merge(base, theirs, ours) == (merged, [])


def test_undoing_a_migration_deletes_nothing_elsewhere_and_it_can_be_imported_again(pair):
    me, other = pair
    old = write(me.home / "memory.json", {"tasks": [{"id": "t1", "description": "from cmem"}]})
    for machine in pair:
        machine.ok("import", old)
    me.ok("undo")
    assert "undoing of an import" in me.refused("undo") and me.tasks() == ["shared task"]
    me.send_to(other)
    me.ok("import", old)
    assert me.tasks() == other.tasks() == ["from cmem", "shared task"]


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


def test_conflicts_in_lines_topics_and_settings_can_be_restored(pair):
    me, other = pair
    for machine, word, limit in ((me, "mine", 1000), (other, "theirs", 2000)):
        write(machine.store / "USER.md", f"- shared line, {word}\n")
        machine.topic("note", word, "same", "--global")
        machine.ok("config", "set", "memory.user_char_limit", limit)
    cross(me, other)
    for conflict in me.json("conflicts"):
        me.ok("conflicts", "restore", conflict["id"])
    assert me.json("user", "show") | {"characters": 0} == {
        "text": "- shared line, mine",
        "limit": 1000,
        "truncated": False,
        "characters": 0,
    }
    assert me.json("memory", "show", "note")["description"] == "mine" and me.json("conflicts") == []
