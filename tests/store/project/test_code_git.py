import pytest

"""Hooks do not wait on the person's repository, and a failure of git there is never taken for an answer."""


def states(me):
    return {row["name"]: row["state"] for row in me.json("branch", "list")}


def branch_with_task(me, name):
    me.git("checkout", "-b", name, "main")
    me.commit(f"{name}.txt")
    me.ok("task", "add", f"on {name}")
    me.git("checkout", "main")


def squash(me, name):
    me.git("merge", "--squash", name)
    me.git("commit", "-m", "Squashed")
    me.git("branch", "-D", name)


@pytest.fixture
def many(me):
    me.repository()
    for number in range(12):
        branch_with_task(me, f"topic-{number}")
    me.ok("stats")
    return me


def test_a_commit_on_main_costs_no_git_call_for_each_branch_and_a_squash_is_still_noticed(many):
    me, calls = many, many.home / "calls"
    me.commit()
    me.wrap_git(f"echo >> {calls}")
    assert set(states(me).values()) == {"open"}
    assert len(calls.read_text()) < 8
    squash(me, "topic-7")
    assert "on topic-7" in me.context("SessionStart", source="startup")
    assert me.tasks() == ["on topic-7"]


def test_a_hook_leaves_what_it_has_not_examined_to_a_detached_process(many):
    me = many
    for name in (f"topic-{number}" for number in range(12)):
        me.git("checkout", name)
        me.commit(f"{name}.txt")
    me.git("checkout", "main")
    for number in range(12):
        squash(me, f"topic-{number}")
    me.wrap_git('case "$*" in *patch-id*) sleep 0.05;; esac')
    me.hook("UserPromptSubmit", prompt="what is left to do on the topics?")
    me.settle()
    assert me.store_git("log", "--format=%s").count("merged") == 12


def test_a_git_that_hangs_costs_a_session_none_of_its_memory(feature):
    me = feature
    me.ok("user", "add", "Be brief")
    me.git("checkout", "feature")
    me.wrap_git('case "$*" in *for-each-ref*) [ -z "$HANG" ] || [ -n "$COMPOUNDED_HOME" ] || exec sleep 600;; esac')
    context = me.context("SessionStart", source="startup", env={"HANG": "1"})
    assert "Be brief" in context
    assert "on feature" in context


def test_a_partial_clone_is_never_fetched_into(me):
    origin = me.repository(me.home / "origin")
    me.git("config", "uploadpack.allowFilter", "true", cwd=origin)
    me.git("clone", "--filter=blob:none", f"file://{origin}", me.cwd)
    for name in ("lost", "squashed"):
        branch_with_task(me, name)
    for _ in range(3):
        me.commit(cwd=origin)
    me.git("pull", "--ff-only")
    me.git("branch", "-D", "lost")
    squash(me, "squashed")
    packs = sorted(me.cwd.glob(".git/objects/pack/*"))
    me.hook("SessionStart", source="startup")
    assert states(me) == {"lost": "unknown", "squashed": "merged"}
    assert sorted(me.cwd.glob(".git/objects/pack/*")) == packs


def test_a_repository_that_git_refuses_retires_nothing_and_keeps_new_records_on_their_branch(feature):
    me = feature
    me.git("checkout", "-b", "second", "main")
    me.commit()
    me.wrap_git("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
    added = me.run("task", "add", "on second")
    assert added.code == 0
    assert "safe.directory" in added.err
    assert states(me) == {"feature": "unknown", "second": "current"}
    assert me.tasks() == ["on second"]
    assert "dubious ownership" in me.hook("SessionStart", source="startup")["systemMessage"]
    me.wrap_git("")
    assert states(me) == {"feature": "open", "second": "current"}
    me.git("checkout", "main")
    assert me.tasks() == []
    squash(me, "second")
    assert me.tasks() == ["on second"]


@pytest.mark.parametrize(
    "setting",
    ["color.diff=always", "color.ui=always", "diff.noprefix=true", "diff.external=false", "log.showRoot=false"],
)
def test_the_persons_settings_do_not_hide_a_squash(feature, setting):
    feature.git("config", *setting.split("="))
    feature.ok("stats")
    squash(feature, "feature")
    assert states(feature) == {"feature": "merged"}


def test_branches_of_a_reftable_repository_with_sha256(new_git, me):
    me.repository()
    assert (me.cwd / ".git/reftable").is_dir()
    assert len(me.git("rev-parse", "HEAD")) == 64
    for name in ("live", "merged", "squashed", "renamed", "dropped"):
        me.git("checkout", "-b", name, "main")
        me.ok("task", "add", f"on {name}")
        me.commit(f"{name}.txt")
        me.git("checkout", "main")
    me.git("merge", "merged")
    me.git("branch", "-D", "merged", "dropped")
    squash(me, "squashed")
    me.git("branch", "-m", "renamed", "other")
    expected = {"live": "open", "merged": "merged", "squashed": "merged", "other": "open", "dropped": "retired"}
    assert states(me) == expected
    me.git("checkout", "live")
    assert me.tasks() == ["on live", "on merged", "on squashed"]
    assert not (me.store / ".git/reftable").exists()
    assert len(me.store_git("rev-parse", "main")) == 40


def test_a_store_or_remote_in_another_format_is_named(new_git, me):
    me.ok("user", "add", "one")
    me.git("init", "--bare", me.home / "remote.git")
    assert "SHA-256" in me.refused("sync", me.home / "remote.git")
    me.repository()
    me.git("push", me.home / "remote.git", "main")
    me.git("bundle", "create", "code.bundle", "main")
    assert "SHA-256" in me.refused("sync", me.home / "remote.git")
    assert "SHA-256" in me.refused("import", "code.bundle")
    me.store_git("refs", "migrate", "--ref-format=reftable")
    assert all("reftable" in me.refused(*words) for words in (["user", "show"], ["doctor", "--fix"]))
    me.store_git("refs", "migrate", "--ref-format=files")
    assert me.ok("user", "show") == "- one\n"


def test_the_same_repository_under_another_address_is_pointed_to_its_project(me):
    me.repository(remote="git@example.com:acme/shop.git")
    me.ok("knowledge", "add", "region", "eu-west")
    second = me.home / "second"
    me.git("clone", me.cwd, second)
    me.git("remote", "set-url", "origin", "git@example-work:acme/shop.git", cwd=second)
    assert "`compounded project link project`" in me.refused("knowledge", "get", "region", cwd=second)
    assert me.run("project", "link", "project", cwd=second).err == ""
    assert me.run("knowledge", "get", "region", cwd=second)[1:] == ("eu-west\n", "")


def test_a_branch_whose_ref_is_damaged_is_unknown(feature):
    ref = feature.cwd / ".git/refs/heads/feature"
    good, _ = ref.read_text(), ref.write_text("garbage\n")
    assert [row["state"] for row in feature.json("branch", "list")] == ["unknown"]
    ref.write_text(good)
    assert [row["state"] for row in feature.json("branch", "list")] == ["open"]


@pytest.mark.parametrize("default", ["production", "master"])
def test_the_servers_default_branch_wins_over_a_stale_main(me, default):
    me.repository(remote="https://example.com/team/app")
    me.git("checkout", "-b", default)
    me.commit()
    me.git("update-ref", f"refs/remotes/origin/{default}", "HEAD")
    if default == "production":
        me.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/production")
    assert me.json("task", "add", "one")["scope"] == "project"
