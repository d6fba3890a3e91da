from support.ages import logging_story

QUESTION = "which logging library should I use for structured logs?"


def test_the_newest_word_on_a_subject_comes_first_and_repeats_share_a_slot(hooked):
    slog = logging_story(hooked)
    found = hooked.json("recall", QUESTION)
    assert found[0]["id"] == slog["id"]
    assert len(found) == 2
    assert all(row["overtakenBy"] == slog["id"] for row in found[1:])
    reply = hooked.hook("UserPromptSubmit", prompt=QUESTION)
    context = reply["hookSpecificOutput"]["additionalContext"]
    assert context.index(slog["timestamp"][:10]) < context.index("Probably outdated")
    assert reply["systemMessage"].startswith("compounded: recalled Switch from zap to slog;")
    hooked.ok("config", "set", "memory.show", "false")
    assert list(hooked.hook("UserPromptSubmit", "s2", prompt=QUESTION)) == ["hookSpecificOutput"]


def test_saving_something_close_says_how_to_replace_the_old(me):
    me.ok("user", "add", "Use npm for packages")
    assert "user remove 'Use npm for packages'" in me.run("user", "add", "Use pnpm for packages").err
    old = me.json("task", "add", "Rotate the signing key")
    assert f"task delete {old['id']}" in me.run("task", "add", "rotate signing key!").err
    assert me.run("task", "add", "Rotate the logs").err == ""
    slog = logging_story(me)
    olders = [row["id"] for row in slog["similar"]]
    me.ok("decision", "edit", slog["id"], *(word for key in olders for word in ("--supersedes", key)))
    assert len(olders) == 3
    assert [row["id"] for row in me.json("recall", "zap", "--no-gate")] == [slog["id"]]
    assert "supersedes it" in me.refused("decision", "edit", olders[2], "--supersedes", slog["id"])


def test_what_failed_on_an_abandoned_branch_is_recalled_as_such(feature):
    me = feature
    me.git("checkout", "feature")
    me.ok("decision", "Tried memcached for the availability cache", "It failed under load")
    me.ok("decision", "Keep the availability cache in memcached", "It is quick")
    me.git("checkout", "main")
    question = "should the availability cache use memcached?"
    assert me.json("recall", question) == []
    me.git("branch", "-D", "feature")
    context = me.context("UserPromptSubmit", prompt=question)
    assert "abandoned branch feature" in context
    assert "under load" in context
    assert "It is quick" not in context


def test_once_notes_are_compared_a_prompt_searches_only_for_what_has_a_revision(me):
    from compounded.store.core.caller import Caller
    from compounded.store.search import revisions
    from compounded.store.workspace import Workspace

    def may_be_revised(key):
        (path,) = (str(file.relative_to(me.store)) for file in me.store.rglob(f"{key}.md"))
        with me.inside():
            return Workspace().read(Caller(), lambda reader: revisions.may_be_revised(reader.index(), path))

    old, other = (me.json("decision", title, "Why")["id"] for title in ("Use zap for logging", "Deploy on Fridays"))
    me.ok("decision", "Switch from zap to slog for logging", "Why")
    assert may_be_revised(other)
    me.hook("SessionStart")
    me.settle()
    assert may_be_revised(old)
    assert not may_be_revised(other)
    assert [row.get("overtakenBy") is None for row in me.json("recall", "zap logging", "--no-gate")] == [True, False]


def test_of_two_notes_that_differ_in_one_word_the_newer_comes_first(me):
    for version in (14, 16):
        me.ok("note", "add", f"The orders database is Postgres {version}")
    assert [row["title"][-2:] for row in me.json("recall", "orders database postgres")] == ["16", "14"]
