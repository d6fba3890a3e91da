from support.machine import write


def test_undoing_an_import_keeps_later_work_and_deletes_nothing_elsewhere(pair):
    me, other = pair
    other.ok("task", "add", "theirs")
    other.ok("skill", "use", "deploy")
    other.send_to(me)
    imported = me.json("log")[0]["commit"]
    me.ok("task", "add", "later")
    me.ok("skill", "use", "deploy")
    backup = me.json("undo", imported)["backup"]
    assert me.tasks() == ["later", "shared task"]
    assert me.skill("deploy")["uses"] == 1
    assert me.store_git("rev-parse", backup)
    me.send_to(other)
    assert other.tasks() == ["later", "shared task", "theirs"]
    assert other.skill("deploy")["uses"] == 2
    other.ok("export", "again.bundle")
    assert "exported or synced" in other.refused("undo")
    me.assert_sound()


def test_undoing_a_migration_deletes_nothing_elsewhere_and_it_can_be_imported_again(pair):
    me, other = pair
    old = write(me.home / "memory.json", {"tasks": [{"id": "t1", "description": "from cmem"}]})
    for machine in pair:
        machine.ok("import", old)
    me.ok("undo")
    assert "undoing of an import" in me.refused("undo")
    assert me.tasks() == ["shared task"]
    me.send_to(other)
    me.ok("import", old)
    assert me.tasks() == other.tasks() == ["from cmem", "shared task"]
