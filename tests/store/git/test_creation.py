from support.machine import write


def test_a_folder_that_holds_files_is_kept(me):
    write(me.store / "USER.md", "mine\n")
    write(me.store / "notes/other.txt", "not ours")
    assert me.json("user", "show")["text"] == "mine"
    assert (me.store / "notes/other.txt").read_text() == "not ours"
    assert me.store.stat().st_mode & 0o777 == 0o700
    me.assert_sound()


def test_a_place_that_cannot_be_a_store_is_refused(me):
    assert "something else" in me.refused("status", COMPOUNDED_HOME=str(me.repository()))
    assert "not a folder" in me.refused("status", COMPOUNDED_HOME=str(me.transcript))


def test_a_newer_format_is_refused(me):
    me.ok("status")
    write(me.store / "format.json", {"version": 99})
    assert "upgrade" in me.refused("user", "add", "one")
    assert me.commits() == 1
