import os


def test_a_share_holds_nothing_else_and_grants_no_trust(me, other):
    me.repository(remote="https://example.com/team/app")
    other.repository(remote="https://example.com/team/app")
    me.ok("user", "add", "PRIVATE")
    me.ok("task", "add", "PRIVATE", cwd=me.repository(me.home / "elsewhere"))
    me.ok("task", "add", "public")
    me.propose("deploy", "autonomous")
    for flags in (("--project",), ("--skill", "deploy")):
        me.ok("export", "share.bundle", "--force", *flags)
        clone = me.home / flags[0]
        me.git("clone", "share.bundle", clone)
        assert "PRIVATE" not in me.git("log", "-p", "--all", cwd=clone)
        other.ok("import", me.cwd / "share.bundle")
        assert not other.json("import", me.cwd / "share.bundle")["changed"]
    skill = other.skill("deploy")
    assert other.tasks() == ["public"]
    assert (skill["tier"], skill["record"]["tier"]) == ("proposed", "autonomous")
    other.ok("export", "own.bundle")
    assert "shared" not in (other.store / "format.json").read_text()


def test_review_leaves_preferences_and_settings_alone(me, other):
    me.ok("user", "add", "mine")
    me.ok("config", "set", "memory.auto", "false")
    me.propose("deploy", "autonomous")
    me.topic("style", "Style", "text", "--global")
    me.send_to(other, "--review")
    assert other.json("user", "show")["text"] == ""
    assert other.json("config", "get", "memory.auto")
    assert other.skill("deploy")["tier"] == "proposed"
    assert len(other.json("note", "list")) == 1


def objects_of(me, bundle):
    clone = me.home / os.urandom(4).hex()
    me.git("clone", "--mirror", bundle, clone)
    return me.git("cat-file", "--batch-all-objects", "--batch", cwd=clone)


def test_no_object_of_a_share_holds_private_text_unless_it_is_asked_for(me):
    me.repository()
    me.ok("session", "start", "SESSIONS")
    me.ok("summary", "generate", "SESSIONS")
    for label in ("user", "feedback"):
        me.topic(f"about-{label}", "PERSONAL", "PERSONAL", "--type", label)
    me.topic("HISTORY", "HISTORY", "HISTORY")
    me.ok("note", "delete", "HISTORY")
    for value in ("HISTORY", "the office"):
        me.ok("knowledge", "add", "address", value)
    me.ok("rule", "add", "no-push", "Do not push", "--command", "git push")
    me.git("checkout", "-b", "BRANCHES")
    me.commit()
    me.ok("task", "add", "BRANCHES")
    me.ok("knowledge", "add", "port", "8080")
    words = ("PERSONAL", "SESSIONS", "BRANCHES", "HISTORY")
    for extra in ("", *words):
        me.ok("export", "share.bundle", "--project", "--force", *["--include", extra] * bool(extra))
        held = objects_of(me, me.cwd / "share.bundle")
        assert [word for word in words if word in held] == [word for word in words if extra in (word, "HISTORY")]
    assert os.uname().nodename not in objects_of(me, me.json("export", "plain.bundle", "--project")["file"]).split()
    narrowed = me.json("export", "rules.bundle", "--project", "--types", "rules")
    assert narrowed["contents"] == [{"kind": "rule", "title": "no-push"}]
    me.propose("deploy", "trusted", body="HISTORY")
    me.ok("skill", "correct", "deploy", "--reason", "PERSONAL")
    me.propose("deploy", body="today")
    me.ok("skill", "trust", "deploy", "--to", "trusted", "--candidate")
    held = objects_of(me, me.json("export", "skill.bundle", "--skill", "deploy")["file"])
    assert "today" in held
    assert not any(word in held for word in words)


def test_shares_merge_in_both_directions_and_name_their_author(me, other):
    def share(sender, receiver, *flags):
        sender.ok("export", sender.home / "share.bundle", "--project", "--force")
        return receiver.json("import", sender.home / "share.bundle", *flags)

    for machine in (me, other):
        machine.repository(remote="https://example.com/team/app")
    me.git("config", "user.name", "The Sender")
    keys = [me.json("task", "add", name)["id"] for name in ("both", "I delete", "they delete")]
    assert "they delete" in [text["text"] for text in share(me, other, "--dry-run")["texts"]]
    assert other.tasks() == []
    share(me, other)
    assert other.json("why", keys[0])[0]["author"] == "The Sender"
    assert me.json("why", keys[0])[0]["machine"]
    assert not share(other, me)["changed"]
    me.ok("task", "edit", keys[0], "--assignee", "Kim")
    me.ok("task", "delete", keys[1])
    other.ok("task", "edit", keys[0], "--priority", "high")
    other.ok("task", "delete", keys[2])
    for sender, receiver in ((me, other), (other, me)):
        assert share(sender, receiver)["conflicts"] == 0
        rows = receiver.json("task", "list")
        assert [(row["description"], row["assignee"], row["priority"]) for row in rows] == [("both", "Kim", "high")]
    assert not share(me, other)["changed"]
