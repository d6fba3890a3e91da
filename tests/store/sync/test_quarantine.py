import subprocess

import pytest

from support.machine import TOKEN, write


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
    assert sorted((other.store / ".git/objects").rglob("*")) == before
    assert other.commits() == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-30], lambda data: data[:90], lambda data: data[:-99] + b"?" + data[-98:]]
)
def test_a_damaged_bundle_is_refused(me, other, damage):
    bundle = hostile(me)
    assert "truncated" in other.refused("import", write(bundle, damage(bundle.read_bytes())))


@pytest.mark.parametrize("leaf", ["file", "empty folder"])
def test_a_tiny_bundle_that_lists_billions_of_names_is_refused(me, other, leaf):
    me.ok("status")

    def folder(listing):
        return subprocess.run(
            ["git", "mktree"], input=listing, cwd=me.store, env=me.env, capture_output=True, text=True
        ).stdout.strip()

    tree = folder(f"100644 blob {me.store_git('rev-parse', 'main:USER.md')}\tx\n" * (leaf == "file"))
    for _ in range(10):
        tree = folder("".join(f"040000 tree {tree}\t{number}\n" for number in range(10)))
    me.store_git("update-ref", "refs/heads/main", me.store_git("commit-tree", "-m", "Bomb", "-p", "main", tree))
    me.store_git("bundle", "create", me.home / "bomb.bundle", "main")
    assert "limit" in other.refused("import", me.home / "bomb.bundle")
