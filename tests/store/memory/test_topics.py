import pytest

from support.machine import write
from support.recall import names


def test_topics_are_scoped_replaced_and_kept_inside_the_store(me):
    me.topic("Style Guide", "For all", "global text", "--global")
    me.topic("local", "For one", "first", "--type", "feedback")
    assert me.json("memory", "write", "local", stdin="second")["type"] == "feedback"
    assert names(me, "memory-folder", "list") == ["Style Guide", "local"]
    assert [row["name"] for row in me.json("memory", "list", cwd=me.home)] == ["Style Guide"]
    assert "second" in me.ok("memory", "show", "local") and names(me, "memory", "search", "second") == ["local"]
    for name in ("../up", "/etc/x", ".git", ""):
        me.refused("memory", "write", name, "--description", "d", stdin="x")
    me.ok("memory", "delete", "local")
    assert "no topic" in me.refused("memory", "show", "local")


@pytest.mark.parametrize(
    "names", [("C# style", "C style", "C++ style"), ("काम", "कीम"), ("ไม้", "ไม่"), ("50% off", "50$ off", "50 off")]
)
def test_names_that_differ_in_a_symbol_or_a_mark_are_different_topics(me, names):
    for name in names:
        me.topic(name, "about", f"body of {name}")
    me.topic(names[0].upper().replace(" ", "-"), "about", f"body of {names[0]}")
    me.ok("memory", "delete", names[-1])
    assert me.refused("memory", "delete", names[-1])
    assert {row["name"]: row["body"] for row in me.json("memory", "list")} == {
        name: f"body of {name}\n" for name in names[:-1]
    }


def test_a_topic_whose_file_name_lost_a_symbol_keeps_its_file(me):
    me.ok("status")
    write(me.store / "topics/c-style.md", "---\nname: C# style\ndescription: d\n---\nsharp\n")
    assert me.json("memory", "show", "c-style")["name"] == "C# style"
    assert me.topic("C style", "d", "plain", "--global")["path"] != "topics/c-style.md"
    assert me.topic("c# style", "d", "sharper", "--global")["path"] == "topics/c-style.md"
    assert "replaces the topic C# style" in me.run("memory", "write", "C#-style", "--text", "x", "--global").err


def test_piped_front_matter_gives_the_fields_and_a_rule_stays_text(me):
    note = "---\r\ndescription: Reviews\r\ntype: Feedback\r\nexamples: [how long]\r\nowner: ops\r\n---\r\nBe brief.\r\n"
    row = me.json("memory", "write", "reviews", stdin=note)
    assert (row["type"], row["examples"], row["owner"], row["body"]) == ("feedback", ["how long"], "ops", "Be brief.\n")
    assert me.topic("reviews", "Typed wins", note)["description"] == "Typed wins"
    assert me.topic("ruled", "d", "---\nFirst: this\n---\nthen\n")["body"] == "---\nFirst: this\n---\nthen\n"
