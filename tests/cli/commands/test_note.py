def test_a_note_needs_no_kind_or_name_and_replaces_nothing(me):
    assert me.ok("note", "Staging is reset every night at two") == "Saved as staging-is-reset-every-night.\n"
    assert "already" in me.ok("note", "Staging is reset every night at two")
    assert (
        me.json("note", "-", stdin="Staging is reset every night\nby cron")["name"] == "staging-is-reset-every-night-2"
    )
    recalled = me.context("UserPromptSubmit", prompt="when is staging reset?")
    assert "by cron" in recalled and recalled.count("Staging is reset every night") == 1
    assert "some text" in me.refused("note", " ")


def test_every_kind_is_listed_shown_changed_and_deleted_as_a_note(me):
    me.ok("note", "Old words", "--name", "plain")
    fact = me.json("knowledge", "add", "port", "8080")["id"]
    me.ok("pattern", "Naive dates", "Use UTC")
    me.ok("task", "add", "No note")
    assert [row["title"] for row in me.json("note")] == ["Naive dates", "port", "Old words"]
    for key in ("plain", fact):
        me.ok("note", "edit", key, "--text", "New words")
    assert me.ok("note", "show", "plain") == "New words\n"
    assert me.ok("note", "show", "port") == "port\nNew words\ncategory: general\n"
    for key in ("plain", fact[:6], "Naive dates"):
        me.ok("note", "delete", key)
    assert me.json("note") == []


def test_one_search_finds_rules_and_preferences_too(me):
    me.ok("rule", "add", "pnpm", "Install with pnpm")
    me.ok("user", "add", "Likes pnpm")
    me.ok("note", "The pnpm store is shared")
    assert [row["kind"] for row in me.json("search", "pnpm")] == ["rule", "preference", "topic"]
    assert [row["kind"] for row in me.json("search", "pnpm", "--type", "rule")] == ["rule"]


def test_the_trust_commands_are_under_skill_and_the_agent_may_only_look(me):
    def decision(command):
        reply = me.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"compounded skill {command}"})
        return reply["hookSpecificOutput"]["permissionDecision"]

    me.propose("deploy")
    me.ok("skill", "trust", "deploy", "--to", "trusted")
    assert me.json("skill", "trust-status") == me.json("trust-status") and me.skill("deploy")["tier"] == "trusted"
    assert (decision("trust deploy --to autonomous"), decision("trust-status")) == ("deny", "allow")
