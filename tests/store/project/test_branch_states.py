from support.branches import squash_a_child


def test_a_deleted_branch_is_retired_and_its_name_inherits_nothing(feature):
    me = feature
    me.git("branch", "-D", "feature")
    me.git("checkout", "-b", "feature")
    assert me.tasks() == []
    assert me.json("search", "feature", "--type", "tasks")[0]["retired"]
    me.commit("c.txt")
    me.git("checkout", "main")
    me.git("merge", "feature")
    assert me.tasks() == []
    assert me.json("branch", "list")[0]["state"] == "retired"
    me.ok("branch", "adopt", "feature")
    assert me.tasks() == ["on feature"]
    me.ok("undo")
    assert me.tasks() == []


def test_memory_is_seen_on_branches_cut_from_its_own_and_through_renames(feature):
    me = feature
    me.git("checkout", "-b", "sibling")
    assert me.tasks() == []
    me.git("checkout", "-b", "child", "feature")
    me.ok("task", "add", "on child")
    assert me.tasks() == ["on child", "on feature"]
    me.git("branch", "-m", "feature", "renamed")
    me.git("checkout", "renamed")
    assert [(task["description"], task["branch"]) for task in me.json("task", "list")] == [("on feature", "renamed")]
    me.git("checkout", "--detach")
    assert me.tasks() == ["on feature"]
    me.git("checkout", "sibling")
    me.ok("branch", "adopt", "child", "--here")
    assert me.tasks() == ["on child"]


def test_work_on_a_detached_head_goes_with_its_commits(me):
    me.repository()
    me.git("checkout", "--detach")
    me.commit()
    me.ok("task", "add", "adrift")
    me.git("checkout", "-b", "found")
    assert me.tasks() == ["adrift"]
    me.git("checkout", "main")
    assert me.tasks() == []
    me.git("merge", "found")
    assert me.tasks() == ["adrift"]


def test_scope_overrides_and_superseding_follows_the_branch(feature):
    me = feature
    old = me.json("decision", "Use REST", "simple")
    me.git("checkout", "feature")
    me.ok("decision", "Use gRPC", "fast", "--supersedes", old["id"][:6])
    me.ok("task", "add", "everywhere", "--scope", "project")
    me.ok("knowledge", "add", "flag", "on", "--scope", "branch")
    assert [row["decision"] for row in me.json("decision", "list")] == ["Use gRPC"]
    me.git("checkout", "main")
    assert [row["decision"] for row in me.json("decision", "list")] == ["Use REST"]
    assert me.tasks() == ["everywhere"]
    assert me.json("knowledge", "list") == []


def test_a_name_that_is_reused_by_resetting_it_inherits_nothing(feature):
    me = feature
    me.git("checkout", "-B", "feature")
    me.commit("new.txt")
    me.git("checkout", "main")
    me.git("merge", "feature")
    assert me.tasks() == []


def test_a_branch_squashed_into_its_parent_is_seen_there(feature):
    me = feature
    squash_a_child(me, "feature")
    me.git("branch", "-D", "child")
    assert me.tasks() == ["on child", "on feature"]


def test_a_branchs_own_value_stands_in_for_the_projects(feature):
    def values():
        return [row["value"] for row in me.json("knowledge", "list")]

    me = feature
    me.ok("knowledge", "add", "port", "8080")
    me.git("checkout", "feature")
    for port in ("9090", "9091"):
        me.ok("knowledge", "add", "port", port, "--scope", "branch")
    assert values() == ["9091"] == [me.json("knowledge", "show", "port")["value"]]
    me.git("checkout", "main")
    assert values() == ["8080"]
    me.git("merge", "feature")
    assert values() == ["9091"]
    me.ok("knowledge", "add", "port", "7070")
    assert values() == ["7070"]
