from support.sessions import START


def test_host_sessions_keep_to_their_branches_and_an_empty_one_leaves_no_commit(me):
    me.repository()
    tree = me.home / "tree"
    me.git("worktree", "add", "-b", "feature", tree)
    for session, folder in (("a", me.cwd), ("b", tree)):
        me.hook("SessionStart", session, cwd=str(folder), **START)
        me.ok("task", "add", f"task {session}", cwd=folder, CLAUDE_CODE_SESSION_ID=session)
    me.commit("new.txt", cwd=tree)
    me.hook("SessionEnd", "b", cwd=str(tree), reason="other")
    ended = me.json("session", "show", "b")
    assert (ended["branch"], ended["counts"], ended["lastCommit"]) == (
        "feature",
        {"tasks": 1},
        me.git("rev-parse", "feature"),
    )
    assert ended["firstCommit"] == me.git("rev-parse", "main")
    assert me.json("session", "show", "a")["status"] == "active"
    before = me.commits()
    assert "1 commit, the last: Change new.txt" in me.context("SessionStart", "c", cwd=str(tree), **START)
    me.hook("SessionEnd", "c", cwd=str(tree), reason="prompt_input_exit")
    assert me.commits() == before
    assert me.git("status", "--porcelain", "--ignored") == ""


def test_a_session_that_only_made_commits_tells_the_next_where_it_left_off(hooked):
    me = hooked
    me.repository()
    me.ok("init")
    me.hook("SessionStart", source="startup")
    me.commit("login.py")
    me.hook("SessionEnd", reason="clear")
    assert "1 commit, the last: Change login.py" in me.context("SessionStart", "s2", source="startup")
