from support.machine import write


def test_a_terminal_gets_colour_unless_it_is_declined_and_a_pager_when_needed(me, terminal):
    me.propose("deploy", "trusted")
    for env, coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
        with terminal("skill", "trust-status", **env) as screen:
            screen.wait("EXITED 0")
            assert ("\x1b[" in screen.screen("-e")) == coloured
    me.ok("task", "add-bulk", write(me.home / "bulk.json", [f"task {number}" for number in range(40)]))
    with terminal("task", "list", PAGER="sed s/^/PAGED/") as screen:
        assert "PAGED" in screen.wait("EXITED 0")
