from support.machine import write

USE = {"id": "0" * 16, "operation": "use", "session": "s", "actor": "hook", "skill": "job", "outcome": "clean"}
END = {"id": "1" * 16, "operation": "end-session", "session": "s", "actor": "hook", "folder": "/", "active": "2026"}


def test_no_damaged_item_blocks_a_write_or_the_items_after_it(me):
    me.propose("job", "verified")
    use = {**USE, "version": me.skill("job")["version"], "evidence": "spooled"}
    damaged = [
        "{",
        "[]",
        *({key: value for key, value in item.items() if key != gone} for item in (use, END) for gone in item),
        *({**item, key: [7]} for item in (use, END) for key in item),
    ]
    for number, item in enumerate([*damaged, use]):
        write(me.store / f".git/compounded/spool/{number:03}", item)
    result = me.run("user", "add", "one")
    assert result.code == 0
    assert result.err.count("could not be read") == len(damaged)
    assert len(list(me.store.glob(".git/compounded/set-aside/*/compounded/spool/*"))) == len(damaged)
    assert me.skill("job")["uses"] == 1
    assert me.run("doctor").code == 0
