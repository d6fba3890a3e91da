import shutil

import pytest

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
    assert me.tasks() == ["survives"] and names(me, "search", "survives") == ["survives"]
