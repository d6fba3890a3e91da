import pytest

from support.transcripts import ran


@pytest.fixture
def synced(pair, scratch):
    me, other = pair
    me.git("init", "--bare", remote := scratch / "remote.git")
    assert "sync.auto true" in other.run("sync", remote).err
    me.ok("sync", remote, "--yes")
    other.ok("sync", "--yes")
    return me, other


def test_a_turn_is_pushed_and_what_arrives_after_the_brief_comes_with_the_next_prompt(synced):
    me, other = synced
    assert "shared task" in other.context("SessionStart")
    other.settle()
    me.hook("SessionStart")
    me.hook("UserPromptSubmit", prompt="go")
    me.ok("task", "add", "Cap the backoff")
    me.append_transcript(*ran("Edit", file_path="retry.py"), *ran("Bash", "Exit code 1 OUTPUT", True, command="pytest"))
    me.hook("Stop", last_assistant_message="WHAT I SAID")
    me.settle()
    other.ok("sync")
    context = other.context("UserPromptSubmit", prompt="hello")
    assert all(part in context for part in ("Cap the backoff", "on another machine", "retry.py", "`pytest`"))
    assert "shared task" not in context
    assert not other.context("UserPromptSubmit", prompt="hello")
    assert not any(words in other.store_git("log", "-p") for words in ("OUTPUT", "WHAT I SAID"))
    assert "Last heard from the remote just now" in other.ok("status")


def test_a_hand_off_stays_in_the_brief_when_something_is_saved_afterwards(me):
    me.ok("task", "add", "first")
    me.ok("session", "end", "Next, wire up the PELICAN")
    me.ok("task", "add", "second")
    assert "PELICAN" in me.context("SessionStart")


@pytest.mark.parametrize("changed, scope", [(1, ["on feature"]), (2, [])])
def test_a_squash_under_a_new_title_graduates_if_most_files_are_as_the_branch_left_them(feature, changed, scope):
    feature.git("checkout", "feature")
    feature.commit("c.txt")
    feature.git("checkout", "main")
    feature.git("merge", "--squash", "feature")
    for name in ("a.txt", "b.txt")[:changed]:
        (feature.cwd / name).write_text("changed in review")
    feature.git("commit", "-am", "A title of the reviewer's own (#7)")
    feature.git("branch", "-D", "feature")
    assert feature.tasks() == scope
    assert len(feature.json("review", "list")) == changed - 1
