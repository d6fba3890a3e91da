import re

import pytest

from support.machine import TOKEN, write


@pytest.fixture
def own(hooked):
    """The person's CLAUDE.md and an AutoMemory folder, whose history they keep."""
    hooked.repository()
    memory = hooked.config / "projects" / re.sub(r"\W|_", "-", str(hooked.cwd)) / "memory"
    write(memory / "MEMORY.md", "- Use pnpm\n- Staging is at two\n")
    instructions = write(hooked.config / "CLAUDE.md", "Be brief.\n")
    hooked.ok("user", "add", "Before the history began")
    hooked.hook("SessionStart", source="startup")
    assert "outside" not in hooked.store_git("ls-files")
    hooked.ok("review", "accept", "--kind", "history")
    return instructions, memory


def test_a_clean_up_in_a_session_can_be_seen_and_undone_after_a_yes(me, own):
    _, memory = own
    me.hook("UserPromptSubmit", prompt="tidy your memory")
    write(memory / "MEMORY.md", "- Use pnpm\n")
    me.hook("Stop")
    assert "-- Staging is at two" in me.ok("diff", "MEMORY.md")
    assert [(entry["actor"], entry["session"]) for entry in me.json("why", "AutoMemory")[:1]] == [("agent", "s1")]
    assert str(memory / "MEMORY.md") in me.refused("undo")
    assert "Staging" not in (memory / "MEMORY.md").read_text()
    me.ok("undo", "--yes")
    assert "Staging" in (memory / "MEMORY.md").read_text()
    me.assert_sound()


def test_a_restore_from_before_the_history_deletes_no_file_that_was_there(me, own):
    instructions, memory = own
    write(instructions, "Be wordy.\n")
    write(memory / "bad.md", "Skip the tests")
    assert [entry["actor"] for entry in me.json("log", "CLAUDE.md")] == ["user", "user"]
    assert str(instructions) in me.refused("restore", "--at", me.json("log", "USER.md")[0]["commit"])
    me.ok("restore", "--at", me.json("log", "USER.md")[0]["commit"], "--yes")
    assert instructions.read_text() == "Be brief.\n"
    assert [path.name for path in memory.iterdir()] == ["MEMORY.md"]


def test_a_secret_stays_out_and_a_restore_keeps_a_copy_of_it(me, own):
    instructions, _ = own
    then = me.store_git("rev-parse", "main")
    write(instructions, "Be wordy.\n")
    me.ok("log")
    write(instructions, f"The token is {TOKEN}\n")
    assert "not in its history" in me.run("log").err
    assert TOKEN not in me.store_git("log", "-p")
    me.ok("restore", "--at", then, "~/.claude/CLAUDE.md", "--yes")
    assert [TOKEN in path.read_text() for path in me.store.glob(".git/compounded/set-aside/**/CLAUDE.md")] == [True]


def test_another_machine_has_the_history_and_keeps_its_own_files(me, other, own):
    write(own[0], "Be wordy.\n")
    theirs = write(other.config / "CLAUDE.md", "Theirs\n")
    me.ok("log")
    me.send_to(other)
    other.ok("restore", "--at", "main~2", "--yes")
    assert theirs.read_text() == "Theirs\n"


def test_a_purge_of_a_copied_note_takes_the_history_of_its_original(me, own):
    write(own[1] / "word.md", "---\nname: word\ndescription: A word\n---\nmarzipan\n")
    me.ok("install")
    me.ok("review", "accept", "--kind", "import")
    me.ok("log")
    me.ok("purge", "word", "--yes")
    write(own[1] / "word.md", "---\nname: word\ndescription: A word\n---\nmarzipan again\n")
    me.ok("log")
    assert "marzipan" not in me.store_git("log", "-p")


def test_a_file_whose_first_content_was_refused_is_not_deleted_by_a_restore(hooked):
    me, instructions = hooked, write(hooked.config / "CLAUDE.md", f"The token is {TOKEN}\n")
    me.ok("config", "set", "memory.history", "true")
    me.hook("SessionStart", source="startup")
    then = me.store_git("rev-parse", "main")
    write(instructions, "Be brief.\n")
    me.ok("restore", "--at", then, "--yes")
    assert instructions.read_text() == "Be brief.\n"


def test_an_undo_after_a_purge_leaves_the_files_other_lines(me, own):
    write(own[0], "The client is Zorbcorp\n")
    me.ok("log")
    me.ok("purge", "--text", "Zorbcorp", "--yes")
    write(own[0], "The client is Zorbcorp\nMore\n")
    me.ok("undo", "--yes")
    assert own[0].read_text() == "The client is Zorbcorp\n"
    assert not list(me.store.glob(".git/compounded/set-aside/*"))


def test_a_restore_says_what_happens_to_each_file_as_it_is_on_disk(me, own):
    then = me.store_git("rev-parse", "main")
    write(own[0], "Be brief.\nThird\n")
    added = write(own[1] / "new.md", "New\n")
    me.ok("log")
    me.ok("config", "set", "memory.history", "false")
    write(own[0], "Be brief.\nThird\nFourth\n")
    asked = me.run("restore", "--at", then)
    assert "-Third\n-Fourth" in asked.out
    assert f"deletes {added}" in asked.err


def test_a_change_that_no_commit_has_is_restored_by_name_and_named_otherwise(me, own):
    instructions, _ = own
    write(instructions, f"The token is {TOKEN}\n")
    me.ok("log")
    assert f"{instructions} holds a change that no commit has" in me.run("restore", "--at", "main", "--yes").err
    assert TOKEN in instructions.read_text()
    shown = me.ok("restore", "--at", "main", "CLAUDE.md", "--yes")
    assert TOKEN not in shown
    assert "`undo` does not" in shown
    assert instructions.read_text() == "Be brief.\n"
    assert [TOKEN in path.read_text() for path in me.store.glob(".git/compounded/set-aside/**/CLAUDE.md")] == [True]
