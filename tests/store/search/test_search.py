import json

import pytest

from support.recall import names


@pytest.mark.parametrize("semantic", ["true", "false"])
def test_a_store_with_one_memory_recalls_it_and_otherwise_stays_silent(me, semantic):
    me.ok("config", "set", "recall.semantic", semantic)
    me.topic("migrations", "Run database migrations with alembic", "Never edit an applied migration. Add a new one.")
    assert names(me, "recall", "how do I run the database migrations?") == ["migrations"]
    for prompt in ("thanks, go on", "add a new one", "write a haiku about autumn leaves", '" OR * NEAR( -'):
        assert names(me, "recall", prompt) == []
    assert "migrat" in me.ok("recall", "database migrations", "--explain")
    batch = me.ok("recall", "--batch", stdin='{"query": "alembic migrations"}\n{"query": "hi"}\n')
    assert [len(json.loads(line)) for line in batch.splitlines()] == [1, 0]


def test_search_is_ranked_and_covers_every_field(me):
    me.ok("decision", "Use Postgres", "constraints", "Cassandra")
    me.ok("task", "complete", me.json("task", "add", "Move the data")["id"], "copied from Cassandra to Postgres")
    me.ok("knowledge", "add", "host", "postgres.internal")
    assert [row["kind"] for row in me.json("search", "cassandra", "postgres")] == ["decision", "task", "knowledge"]
