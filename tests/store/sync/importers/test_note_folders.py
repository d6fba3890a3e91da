import os

import pytest

from support.machine import write


def test_a_folder_of_topic_files_is_copied_and_never_changed(me):
    note = write(
        me.home / "memory/Feedback_Tests.md",
        '---\nname: tests\ndescription: PR #762: "x"\ntype: Feedback\nextra: 1\n---\nbody\n',
    )
    write(me.home / "memory/plain.md", "# Plain notes\ntext\n")
    before = note.read_bytes()
    assert me.json("import", note.parent)["topics"] == 2
    assert not me.json("import", note.parent)["changed"]
    assert (
        me.json("note", "show", "tests").items()
        >= {"description": 'PR #762: "x"', "type": "feedback", "extra": 1}.items()
    )
    assert note.read_bytes() == before


def test_topic_files_whose_names_collide_are_all_copied_and_an_index_is_not(me):
    folder = me.home / "notes"
    for name in ("My Notes.md", "my-notes.md", "sub/deep.md"):
        write(folder / name, f"text of {name}")
    write(folder / "MEMORY.md", "# Index\n- [Notes](my-notes.md) - about things\n")
    assert me.json("import", folder)["topics"] == len(me.json("note", "list")) == 3


@pytest.mark.parametrize("kept_in_git", [False, True])
def test_any_folder_of_notes_arrives_whole_and_with_its_age(me, kept_in_git):
    notes = me.home / "notes"
    for name in ("backups/schedule.md", "summaries/q1.markdown", "a/b/c/d/e/deep.md", "plan.txt"):
        os.utime(write(notes / name, f"# {name}"), (1_600_000_000,) * 2)
    write(notes / "a/dated.md", "---\ndate: 2019-03-04\n---\nOld")
    (notes / "a/loop").symlink_to(notes)
    if kept_in_git:
        me.git("init", notes)
    assert "Left out: plan.txt" in me.run("import", notes).err
    ages = {row["name"]: row["updatedAt"][:10] for row in me.json("note", "list")}
    assert ages == {**dict.fromkeys(("schedule", "q1", "deep"), "2020-09-13"), "dated": "2019-03-04"}
    os.utime(notes / "backups/schedule.md")
    again = me.run("import", notes)
    assert "nothing new" in again.out
    assert "differs" not in again.err


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"SKILL.md": "x", "reference.md": "x"}, "skill propose"),
        ({"deploy/SKILL.md": "x"}, "skill propose"),
        ({".claude/memory.json": {"features": {"a": 1}}}, "not in cmem's format"),
        ({".git/HEAD": "", "README.md": "x", "main.py": "x"}, "more code than notes"),
    ],
)
def test_a_folder_that_is_something_else_is_called_by_its_name(me, contents, cause):
    for name, content in contents.items():
        write(me.home / "in" / name, content)
    assert cause in me.refused("import", me.home / "in")
    assert me.json("note", "list") == []


def test_sections_that_cmem_does_not_have_are_named(me):
    source = write(me.home / "in.json", {"tasks": [{"description": "one"}], "features": {"a": 1}})
    assert "left out: features" in me.run("import", source).err
    assert me.tasks() == ["one"]


def test_notes_that_share_a_name_are_told_apart_and_any_list_of_files_is_kept(me):
    for place in ("work", "home"):
        write(me.home / f"notes/{place}/todo.md", f"---\nfiles: [a.py]\n---\n{place}")
    assert "called work-todo" in me.run("import", me.home / "notes").err
    rows = {row["name"]: (row["body"], row["originalFiles"]) for row in me.json("note", "list")}
    assert rows == {"work-todo": ("work", ["a.py"]), "home-todo": ("home", ["a.py"])}
