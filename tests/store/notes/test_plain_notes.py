import pytest

from support.machine import write
from support.recall import names


def test_topics_are_scoped_replaced_and_kept_inside_the_store(me):
    me.topic("Style Guide", "For all", "global text", "--global")
    me.topic("local", "For one", "first", "--type", "feedback")
    assert me.json("note", "add", "-", "--name", "local", stdin="second")["type"] == "feedback"
    assert sorted(names(me, "memory-folder", "list")) == ["Style Guide", "local"]
    assert [row["name"] for row in me.json("note", "list", cwd=me.home)] == ["Style Guide"]
    assert "second" in me.ok("note", "show", "local")
    assert names(me, "search", "--type", "note", "second") == ["local"]
    for name in ("../up", "/etc/x", ".git", " "):
        me.refused("note", "add", "-", "--name", name, "--description", "d", stdin="x")
    me.ok("note", "delete", "local")
    assert "no note" in me.refused("note", "show", "local")


@pytest.mark.parametrize(
    "names", [("C# style", "C style", "C++ style"), ("काम", "कीम"), ("ไม้", "ไม่"), ("50% off", "50$ off", "50 off")]
)
def test_names_that_differ_in_a_symbol_or_a_mark_are_different_topics(me, names):
    for name in names:
        me.topic(name, "about", f"body of {name}")
    me.topic(names[0].upper().replace(" ", "-"), "about", f"body of {names[0]}")
    me.ok("note", "delete", names[-1])
    assert me.refused("note", "delete", names[-1])
    assert {row["name"]: row["body"] for row in me.json("note", "list")} == {
        name: f"body of {name}\n" for name in names[:-1]
    }


def test_a_topic_whose_file_name_lost_a_symbol_keeps_its_file(me):
    me.ok("status")
    write(me.store / "topics/c-style.md", "---\nname: C# style\ndescription: d\n---\nsharp\n")
    assert me.json("note", "show", "c-style")["name"] == "C# style"
    assert me.topic("C style", "d", "plain", "--global")["path"] != "topics/c-style.md"
    assert me.topic("c# style", "d", "sharper", "--global")["path"] == "topics/c-style.md"
    assert "replaces the note C# style" in me.run("note", "add", "--name", "C#-style", "x", "--global").err


def test_piped_front_matter_gives_the_fields_and_a_rule_stays_text(me):
    note = "---\r\ndescription: Reviews\r\ntype: Feedback\r\nexamples: [how long]\r\nowner: ops\r\n---\r\nBe brief.\r\n"
    row = me.json("note", "add", "-", "--name", "reviews", stdin=note)
    assert (row["type"], row["examples"], row["owner"], row["body"]) == ("feedback", ["how long"], "ops", "Be brief.\n")
    assert me.topic("reviews", "Typed wins", note)["description"] == "Typed wins"
    assert me.topic("ruled", "d", "---\nFirst: this\n---\nthen\n")["body"] == "---\nFirst: this\n---\nthen\n"


@pytest.fixture
def branch(me):
    me.repository()
    me.git("checkout", "-b", "tuple")
    me.commit("convert.py")
    return "tuple"


QUESTION = "what does Choice.convert return"


def recalled(me, session):
    return me.hook("UserPromptSubmit", session, prompt=QUESTION)["hookSpecificOutput"]["additionalContext"]


def test_a_note_from_an_unmerged_branch_names_it_elsewhere_until_the_merge(me, branch):
    me.ok("note", "Choice.convert now returns a tuple")
    assert "not merged" not in recalled(me, "s1")
    me.git("checkout", "main")
    assert "branch tuple, which is not merged" in recalled(me, "s2")
    me.git("merge", branch)
    assert "not merged" not in recalled(me, "s3")


def test_a_note_for_one_branch_is_hidden_elsewhere_until_the_merge(me, branch):
    me.ok("note", "Choice.convert now returns a tuple", "--scope", "branch", "--name", "convert")
    me.git("checkout", "main")
    assert me.json("note", "list") == []
    assert me.json("recall", QUESTION) == []
    assert "has a note convert" in me.refused("note", "It returns a list", "--name", "convert")
    me.git("merge", branch)
    assert [row["scope"] for row in me.json("note", "list")] == ["project"]


def test_a_branch_cannot_take_a_note_away_from_the_others(me, branch):
    me.ok("note", "It returns a list", "--name", "convert", "--scope", "project")
    assert "another name" in me.refused("note", "It returns a tuple", "--name", "convert", "--scope", "branch")


def test_a_note_that_differs_in_one_word_names_the_other(me):
    me.ok("note", "Staging is reset every night at two")
    assert "at two" in me.run("note", "Staging is reset every night at four").err


@pytest.mark.parametrize("command", ["render", "handoff", "report summary out.md", "export out.md"])
def test_a_file_for_others_has_the_projects_notes_and_none_about_the_person(me, command):
    me.ok("note", "Staging is reset by WOMBAT", "--example", "PRIVATE prompt")
    me.ok("note", "I am PRIVATE at work", "--type", "user")
    me.ok("note", "A PRIVATE note for all projects", "--global")
    me.ok(*command.split())
    written = "".join(path.read_text() for path in me.cwd.rglob("*") if path.is_file())
    assert "WOMBAT" in written
    assert "PRIVATE" not in written


def test_notes_survive_an_export_and_an_import(me, other):
    me.topic("staging", "When staging is reset", "Every night.", "--example", "my data is gone")
    me.ok("export", "out.json", "--include", "personal")
    other.ok("import", me.cwd / "out.json")
    fields = ("name", "description", "examples", "body")
    mine, theirs = ([machine.json("note", "show", "staging")[key] for key in fields] for machine in (me, other))
    assert theirs == mine
    assert not other.json("import", me.cwd / "out.json")["changed"]


def test_a_path_at_the_end_of_a_search_is_a_word_unless_it_is_a_project(me):
    spool = write(me.home / "spool/a.txt", "").parent
    me.ok("note", f"Uploads are staged in {spool}", "--name", "uploads")
    assert names(me, "search", "staged", spool) == ["uploads"]
    project, me.cwd = me.cwd, spool
    assert names(me, "search", "staged", project) == ["uploads"]


def test_an_export_has_notes_about_the_person_only_when_asked(me):
    me.ok("note", "I am PRIVATE at work", "--type", "user")
    assert "PRIVATE" not in me.ok("export", "-", "--format", "json")
    assert "PRIVATE" in me.ok("export", "-", "--format", "json", "--include", "personal")


@pytest.mark.parametrize(("command", "file"), [("render", "CLAUDE.md"), ("handoff", "HANDOFF.md")])
def test_a_file_names_the_unmerged_branch_on_which_a_note_was_changed(me, branch, command, file):
    me.ok("note", "It returns a list", "--name", "convert", "--scope", "project")
    me.ok("note", "edit", "convert", "--text", "It returns a pair")
    me.git("checkout", "main")
    me.ok(command)
    assert "It returns a pair** (written on the branch tuple" in (me.cwd / file).read_text()


def test_a_deleted_branchs_note_can_be_deleted(me, branch):
    me.ok("note", "It returns a tuple", "--name", "convert", "--scope", "branch")
    me.git("checkout", "main")
    me.git("branch", "-D", branch)
    me.ok("note", "delete", "convert")
    assert me.json("note", "list", "--all-branches") == []


def test_a_note_that_has_no_branch_to_be_kept_to_says_so(me, branch):
    me.git("checkout", "--detach", "main")
    assert "whole project" in me.run("note", "It returns a tuple", "--scope", "branch").err


def test_one_undo_brings_back_notes_of_several_kinds(me):
    me.ok("note", "Staging is reset", "--name", "staging")
    me.ok("knowledge", "add", "port", "8080")
    me.ok("note", "delete", "staging", "port")
    me.ok("undo")
    assert len(me.json("note", "list")) == 2
