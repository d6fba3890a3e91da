from support.machine import write


def test_a_memory_says_when_the_files_that_it_cites_have_changed(me):
    first, second = write(me.cwd / "src/tax.py", "1"), write(me.cwd / "rates.csv", "1")
    me.topic("tax", "Occupancy tax rounding", "See src/tax.py.", "--file", "rates.csv")
    assert me.json("note", "list", "--stale") == []
    first.write_text("2")
    second.unlink()
    assert me.json("note", "list", "--stale")[0]["stale"] == {"src/tax.py": "changed", "rates.csv": "gone"}
    assert "src/tax.py has changed" in me.context("UserPromptSubmit", prompt="how is occupancy tax rounding done?")
