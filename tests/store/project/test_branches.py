import pytest

from support.branches import squash_a_child
from support.machine import write


def merge(me, way):
    if way != "fast-forward":
        me.commit("main.txt")
    if way == "rebase":
        me.git("rebase", "main", "feature")
        me.git("checkout", "main")
    if way == "cherry-pick":
        me.git("cherry-pick", "main..feature")
    elif way == "squash":
        me.git("merge", "--squash", "feature")
        me.git("commit", "-m", "Squashed")
    else:
        me.git("merge", "--no-edit", "feature")


@pytest.mark.parametrize("looked", [True, False])
@pytest.mark.parametrize("deleted", [True, False])
@pytest.mark.parametrize("way", ["merge", "fast-forward", "rebase", "squash", "cherry-pick"])
def test_memory_becomes_project_wide_when_its_branch_lands(feature, way, deleted, looked):
    me = feature
    if looked:
        assert me.tasks() == []
        assert me.tasks("--all-branches") == ["on feature"]
    merge(me, way)
    if deleted:
        me.git("branch", "-D", "feature")
    before = me.commits()
    assert me.tasks() == me.tasks() == ["on feature"]
    assert me.commits() == before + 1
    assert me.json("branch", "list")[0]["state"] == "merged"


def test_a_merge_on_the_server_is_noticed_after_a_worktree_is_gone(me):
    me.repository()
    tree = me.home / "tree"
    me.git("worktree", "add", "-b", "feature", tree)
    me.ok("task", "add", "on feature", cwd=tree)
    me.ok("knowledge", "add", "shared", "at once", cwd=tree)
    me.commit("a.txt", cwd=tree)
    assert me.tasks() == []
    assert "at once" in me.ok("knowledge", "get", "shared")
    me.git("merge", "--squash", "feature")
    me.git("commit", "-m", "Squashed")
    me.git("worktree", "remove", tree)
    me.git("branch", "-D", "feature")
    assert me.tasks() == ["on feature"]


def test_a_branch_with_no_commits_of_its_own_has_not_been_merged(me):
    me.repository()
    me.git("checkout", "-b", "feature")
    me.ok("task", "add", "on feature")
    me.git("checkout", "main")
    me.commit()
    me.git("checkout", "feature")
    me.git("merge", "main")
    assert me.tasks() == ["on feature"]
    me.git("checkout", "main")
    assert me.tasks() == []
    me.git("branch", "-d", "feature")
    assert me.tasks() == []


def test_a_squash_that_holds_a_commit_added_on_the_server_is_noticed(feature):
    me = feature
    me.git("checkout", "--detach", "feature")
    me.commit("review.txt")
    me.git("update-ref", "refs/remotes/origin/feature", "HEAD")
    me.git("checkout", "main")
    me.git("merge", "--squash", "origin/feature")
    me.git("commit", "-m", "Squashed")
    assert me.tasks() == ["on feature"]


def test_a_branch_lands_with_the_one_that_was_stacked_on_it(feature):
    me = feature
    squash_a_child(me, "main")
    me.git("branch", "-D", "feature", "child")
    assert me.tasks() == ["on child", "on feature"]


def test_a_deleted_branch_that_is_restored_can_still_be_merged(feature):
    me = feature
    tip = me.git("rev-parse", "feature")
    me.git("branch", "-D", "feature")
    assert me.json("branch", "list")[0]["state"] == "retired"
    me.git("checkout", "-b", "feature", tip)
    me.commit("c.txt")
    me.git("checkout", "main")
    merge(me, "squash")
    assert me.tasks() == ["on feature"]


@pytest.mark.parametrize("way", ["--no-ff", "--ff"])
def test_a_branch_that_was_merged_and_then_went_on_has_been_merged(feature, way):
    me = feature
    me.git("merge", way, "--no-edit", "feature")
    me.git("checkout", "feature")
    me.commit("later.txt")
    me.ok("task", "add", "after the merge")
    me.git("checkout", "main")
    assert me.tasks() == ["on feature"]


def test_taking_a_branchs_first_commit_is_not_merging_it(feature):
    feature.git("merge", "feature~1")
    assert feature.tasks() == []


def squash_with_changes(me, message, name="a.txt"):
    me.git("merge", "--squash", "feature")
    write(me.cwd / name, "changed in review")
    me.git("add", name)
    me.git("commit", "-m", message)


@pytest.mark.parametrize("looked", [True, False])
@pytest.mark.parametrize(
    ("message", "deleted", "lands"),
    [
        ("Add the feature (#12)\n\n* Change a.txt\n\n* Change b.txt", False, True),
        ("feat: change a.txt (#12)", True, True),
        ("Change a.txt (#12)", False, False),
        ("Another way to do it", True, False),
    ],
)
def test_a_squash_that_was_changed_in_review_is_known_by_its_subjects_and_files(
    feature, message, deleted, lands, looked
):
    me = feature
    assert not (looked and me.tasks())
    squash_with_changes(me, message)
    if deleted:
        me.git("branch", "-D", "feature")
    assert me.tasks() == ["on feature"] * lands


def test_the_same_subjects_on_other_files_are_no_merge(feature):
    me = feature
    write(me.cwd / "c.txt", "x")
    me.git("add", "c.txt")
    me.git("commit", "-m", "Change a.txt\n\nChange b.txt")
    me.git("branch", "-D", "feature")
    assert me.tasks() == []
