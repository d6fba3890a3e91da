from support.ages import days_ago, logging_story


def test_each_kind_is_found_and_a_whole_review_is_undone_as_one(me):
    me.repository()
    slog = logging_story(me)
    me.commit("old.py")
    me.topic("parser", "How the parser works", "See old.py.")
    me.topic("entry", "Where it starts", "See file.txt and old.py.")
    (me.cwd / "old.py").unlink()
    with days_ago(200):
        me.ok("task", "add", "Look into webhooks")
        me.ok("task", "add", "Renew the domain", "--due", "2099-01-01")
        for name in ("idle", "busy"):
            me.propose(name, "trusted")
    me.ok("skill", "use", "busy")
    for words in ("Rotate the signing key", "rotate signing key!"):
        me.ok("task", "add", words)
        me.ok("user", "add", words)
    before = me.commits()
    found = me.json("tidy")
    assert sorted(row["kind"] for row in found) == ["contradiction", "duplicate", "duplicate", "skill", "stale", "task"]
    assert [len(row["evidence"]) for row in found if row["kind"] == "contradiction"] == [4]
    assert me.commits() == before
    assert me.json("tidy") == found

    def memory():
        decisions = [row["id"] for row in me.json("decision", "list") if "Redis" not in row["decision"]]
        others = (
            sorted(row.get("name", "") for row in me.json(kind, "list") if row.get("name"))
            for kind in ("note", "skill")
        )
        return decisions, me.tasks(), me.json("user", "show")["text"], *others

    untidy = memory()
    me.ok("review", "accept", "--all")
    tasks = ["Renew the domain", "rotate signing key!"]
    assert memory() == ([slog["id"]], tasks, "- rotate signing key!", ["entry"], ["busy"])
    assert me.json("tidy") == []
    me.ok("undo")
    assert memory() == untidy
    me.assert_sound()


def test_a_finding_is_withdrawn_once_its_subject_has_changed_and_stays_dismissed(me):
    first, _ = (me.json("task", "add", words) for words in ("Rotate the signing key", "rotate signing key!"))
    (suggestion,) = me.json("tidy")
    me.ok("task", "edit", first["id"], "--assignee", "Kim")
    assert me.refused("review", "accept", suggestion["id"])
    assert me.json("review", "list") == []
    me.ok("review", "dismiss", me.json("tidy")[0]["id"])
    assert me.json("tidy") == []
    assert len(me.tasks()) == 2


def test_a_branch_does_not_remove_the_projects_notes_and_a_purge_takes_the_finding(feature):
    me = feature
    first = me.json("task", "add", "Rotate the signing key")
    me.git("checkout", "feature")
    me.ok("task", "add", "rotate signing key!")
    assert me.json("tidy") == []
    me.git("checkout", "main")
    me.git("merge", "feature")
    assert len(me.json("tidy")) == 1
    me.ok("purge", first["id"], "--yes")
    assert me.json("review", "list") == []


def test_a_model_decides_the_doubtful_pairs_once_and_its_failure_costs_nothing(me, model):
    me.ok("decision", "Deploy the site on Fridays", "It is quiet")
    me.ok("decision", "Deploy the site early in the week", "People are around")
    model.answers({"is_error": True, "api_error_status": 529})
    assert "Only the words were compared" in me.run("tidy").err
    model.answers({"structured_output": {"duplicate": [], "contradiction": [1]}})
    assert [row["kind"] for _ in range(2) for row in me.json("tidy")] == ["contradiction"] * 2
    assert len(model.prompts) == 1


def test_the_inbox_asks_about_a_branch_that_is_gone(feature):
    me = feature
    assert me.json("review", "list") == []
    me.git("branch", "-D", "feature")
    assert "1 suggestion waits" in me.hook("SessionStart")["systemMessage"]
    (suggestion,) = me.json("review", "accept", "--kind", "branch")
    assert "on feature" in suggestion["evidence"][0]["text"]
    assert me.tasks() == ["on feature"]
