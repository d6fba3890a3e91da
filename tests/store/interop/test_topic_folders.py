from support.machine import write


def test_a_folder_of_topic_files_is_copied_and_never_changed(me):
    note = write(
        me.home / "memory/Feedback_Tests.md",
        '---\nname: tests\ndescription: PR #762: "x"\ntype: Feedback\nextra: 1\n---\nbody\n',
    )
    write(me.home / "memory/plain.md", "# Plain notes\ntext\n")
    before = note.read_bytes()
    assert me.json("import", note.parent)["topics"] == 2 and not me.json("import", note.parent)["changed"]
    assert (
        me.json("memory", "show", "tests").items()
        >= {"description": 'PR #762: "x"', "type": "feedback", "extra": 1}.items()
    )
    assert note.read_bytes() == before


def test_topic_files_whose_names_collide_are_all_copied_and_an_index_is_not(me):
    folder = me.home / "notes"
    for name in ("My Notes.md", "my-notes.md", "sub/deep.md"):
        write(folder / name, f"text of {name}")
    write(folder / "MEMORY.md", "# Index\n- [Notes](my-notes.md) - about things\n")
    assert me.json("import", folder)["topics"] == len(me.json("memory", "list")) == 3
