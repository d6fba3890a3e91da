import pytest

from support.machine import write


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_edited_as_windows_saves_it_keeps_its_unknown_keys(me, encoding):
    key = me.json("task", "add", "old")["id"]
    path = next(me.store.glob("projects/*/task/*/*.md"))
    edited = f'\n---\nid: {key}\nPriority: High\nstatus: In Progress\nassignee: 007\nteam: café\n---\n\nPR #762: "x"\n'
    write(path, edited.replace("\n", "\r\n").encode(encoding))
    write(path.with_name(f".{path.name}.swp"), "litter")
    task = me.json("task", "edit", key, "--due", "2027/1/2")
    assert [task[field] for field in ("description", "priority", "status", "assignee", "team", "dueDate")] == [
        'PR #762: "x"',
        "high",
        "in-progress",
        "007",
        "café",
        "2027-01-02",
    ]
    me.assert_sound()


def test_an_invalid_edit_is_named_and_the_rest_keeps_working(me):
    key = me.json("task", "add", "one")["id"]
    path = write(next(me.store.glob("projects/*/task/*/*.md")), "---\npriority: someday\n---\none\n")
    result = me.run("task", "add", "two")
    assert result.code == 0
    assert path.name in result.err
    assert "priority must be one of" in result.err
    me.refused("task", "complete", key)
    assert "someday" in path.read_text()


def test_an_edited_event_file_grants_nothing(me):
    me.propose("deploy", "verified")
    segment = next(me.store.glob("events/deploy/*"))
    segment.write_text(segment.read_text().replace('"verified"', '"autonomous"'))
    assert me.skill("deploy")["tier"] == "verified"
    assert "set-aside" in me.run("skill", "use", "deploy").err
    me.assert_sound()


@pytest.mark.parametrize("suffix", [" (conflicted copy)", ".sync-conflict-20260101-1-ABC", " 2", "-LAPTOP"])
@pytest.mark.parametrize("committed", [False, True])
def test_a_second_copy_of_a_memory_is_named_and_never_read_as_another(me, suffix, committed):
    key = me.json("task", "add", "ship it")["id"]
    me.topic("deploys", "How we deploy", "By tag.")
    for path in [*me.store.glob("projects/*/task/*/*.md"), *me.store.glob("projects/*/topics/*.md")]:
        write(path.with_stem(path.stem + suffix), path.read_text())
    if committed:
        me.store_git("add", ".")
        me.store_git("commit", "-m", "As the first release did")
    assert me.run("doctor").out.count("is a second copy") == 2
    if committed:
        me.ok("doctor", "--fix")
    me.ok("task", "complete", key)
    assert me.tasks() == []
    assert len(me.json("note", "list")) == 1
