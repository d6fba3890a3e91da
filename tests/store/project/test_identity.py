import shutil

from support.machine import write


def test_another_machine_knows_the_project_and_the_branch(feature, other):
    me = feature
    me.git("remote", "add", "origin", "https://user:hunter2secret@Example.com:8443/team/app.git")
    me.git("checkout", "feature")
    me.ok("task", "add", "later")
    other.git("clone", "--depth=5", "--no-single-branch", f"file://{me.cwd}", ".")
    other.git("remote", "set-url", "origin", "git@example.com:team/app")
    me.send_to(other)
    assert other.tasks() == ["later", "on feature"]
    other.git("checkout", "main")
    assert other.tasks() == []
    assert "hunter2" not in me.store_git("log", "-p")


def test_one_project_from_a_subfolder_a_move_and_clones(me):
    me.repository()
    me.commit()
    me.ok("task", "add", "here")
    me.git("clone", me.cwd, me.home / "second")
    me.git("clone", "--depth=1", f"file://{me.cwd}", me.home / "shallow")
    (me.cwd / "deep/er").mkdir(parents=True)
    for folder in (me.cwd / "deep/er", me.home / "second", me.home / "shallow"):
        assert me.tasks(cwd=folder) == ["here"]
    me.cwd = me.cwd.rename(me.home / "moved")
    me.git("remote", "add", "origin", "https://example.com/team/app")
    me.ok("task", "add", "there")
    assert me.tasks() == ["here", "there"]
    assert len(me.json("project", "list")) == 1


def test_namesakes_and_forks_stay_apart_until_linked(me):
    work = me.repository(me.home / "work/app", "https://example.com/work/app")
    home = me.repository(me.home / "home/app")
    fork = shutil.copytree(work, me.home / "fork")
    me.git("remote", "set-url", "origin", "https://example.com/me/fork", cwd=fork)
    me.ok("task", "add", "at work", cwd=work)
    me.ok("task", "add", "in the fork", cwd=fork)
    assert me.tasks(cwd=home) == []
    assert me.tasks(cwd=work) == ["at work"]
    me.ok("project", "link", "example.com/work/app", cwd=fork)
    assert me.tasks(cwd=work) == me.tasks(cwd=fork) == ["at work", "in the fork"]
    me.refused("project", "forget", "fork")
    me.ok("project", "forget", "fork", "--yes")
    assert me.tasks(cwd=work) == ["at work"]
    me.ok("undo")
    assert me.tasks(cwd=work) == ["at work", "in the fork"]


def test_a_plain_folder_keeps_its_memory_through_a_rename_and_git_init(me):
    write(me.cwd / "sub/file", "")
    me.ok("task", "add", "plain")
    assert me.tasks(cwd=me.cwd / "sub") == ["plain"]
    me.cwd = me.cwd.rename(me.home / "renamed")
    assert me.tasks() == ["plain"]
    me.git("init")
    me.ok("task", "add", "no commit")
    me.commit()
    assert me.tasks() == ["no commit", "plain"]


def test_a_plain_subfolder_that_is_named_becomes_its_own_project(me):
    parent = me.json("init", "documents")["id"]
    for name in ("thesis", "taxes", "unnamed"):
        (me.cwd / name).mkdir()
    for name in ("thesis", "taxes"):
        me.ok("init", name, cwd=me.cwd / name)
        me.ok("knowledge", "add", "deadline", name, cwd=me.cwd / name)
    assert me.ok("knowledge", "get", "deadline", cwd=me.cwd / "thesis") == "thesis\n"
    assert sorted(row["name"] for row in me.json("project", "list")) == ["documents", "taxes", "thesis"]
    assert me.json("init", cwd=me.cwd / "unnamed")["id"] == parent
    assert "documents, the project of all of" in me.run("init", "papers").err
