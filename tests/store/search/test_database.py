import shutil
import sqlite3

import pytest

from compounded.store.search import connection
from support.machine import write
from support.recall import names


@pytest.mark.parametrize("damage", ["delete", "garbage", "middle"])
def test_the_index_is_only_a_cache(me, damage):
    me.ok("task", "add", "survives")
    index = next(me.store.glob("cache/index*.db"))
    data = index.read_bytes()
    shutil.rmtree(index.parent) if damage == "delete" else write(
        index, b"x" * 9000 if damage == "garbage" else data[:8192].ljust(len(data), b"x")
    )
    assert me.tasks() == ["survives"]
    assert names(me, "search", "survives") == ["survives"]


@pytest.mark.parametrize("is_behind", [False, True])
def test_an_index_that_cannot_be_written_is_read_and_not_built_again(me, monkeypatch, is_behind):
    me.ok("task", "add", "old kestrel")
    index = me.store / "cache/index-5.db"
    before = index.read_bytes()
    me.ok("task", "add", "new kestrel")
    if is_behind:
        index.write_bytes(before)

    def refuse(store, path):
        raise sqlite3.OperationalError("unable to open database file")

    monkeypatch.setattr(connection, "connect", refuse)
    assert len(me.json("search", "kestrel")) == 2
