import pytest


def test_a_note_needs_no_kind_or_name_and_replaces_nothing(me):
    assert me.ok("note", "Staging is reset every night at two") == "Saved as staging-is-reset-every-night.\n"
    assert "already" in me.ok("note", "Staging is reset every night at two")
    assert (
        me.json("note", "-", stdin="Staging is reset every night\nby cron")["name"] == "staging-is-reset-every-night-2"
    )
    recalled = me.context("UserPromptSubmit", prompt="when is staging reset?")
    assert "by cron" in recalled
    assert recalled.count("Staging is reset every night") == 1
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
    assert me.skill("deploy")["tier"] == "trusted"
    assert (decision("trust deploy --to autonomous"), decision("trust-status")) == ("deny", "allow")


def test_a_note_keeps_the_type_and_the_text_of_what_was_there(me):
    me.topic("My Note", "Mine", "precious", "--type", "user")
    assert me.json("note", "My note")["name"] == "my-note-2"
    assert me.json("note", "I am job hunting", "--name", "My Note")["type"] == "user"
    assert len(me.json("note", "--limit", "1")) == 1


def test_the_front_matter_of_a_piped_note_is_used(me):
    row = me.json("note", "-", "--global", stdin="---\ndescription: Why it fails\ntype: feedback\n---\nBody here")
    assert (row["name"], row["title"], row["type"], row["text"]) == (
        "body-here",
        "Why it fails",
        "feedback",
        "Body here",
    )


@pytest.mark.parametrize("secret", ["Whitlock", "Dana Whitlock", "Whitlock is on sick leave until March"])
def test_a_purge_reaches_the_names_that_were_made_from_the_text(me, secret):
    for ending in ("", ", or April"):
        me.ok("note", f"Dana Whitlock is on sick leave until March{ending}")
    me.ok("note", "--name", "dana-road", "A street")
    me.ok("purge", "--text", secret, "--yes")
    assert "whitlock" not in me.git("-C", me.store, "log", "--all", "-p").lower()
    assert len(me.json("note")) == 3
    assert me.json("note", "show", "dana-road")
    me.assert_sound()


def test_a_search_goes_by_a_rules_commands_and_not_by_the_name_of_the_preferences_file(me):
    me.ok("user", "add", "I prefer pnpm")
    me.ok("rule", "add", "lint", "Lint first", "--command", "git commit", "--needs-command", "ruff check")
    me.ok("note", "The user table is large")
    assert [row["kind"] for row in me.json("search", "user", "table")] == ["topic"]
    assert len(me.json("search", "table", "--type", "note")) == 1
    me.cwd = me.home / "elsewhere"
    me.cwd.mkdir()
    assert [row["id"] for row in me.json("search", "ruff", "--all-projects")] == ["lint"]


@pytest.mark.parametrize("words", ["modify some-note new text here", "destroy a b", "Delete a b", "Stale", "list_all"])
def test_bare_words_that_may_be_a_verb_are_not_saved(me, words):
    assert me.run("note", *words.split()).code == 2
    assert me.json("note") == []


def test_an_edit_reads_standard_input_and_never_empties_a_note(me):
    me.ok("note", "add", "Staging resets", "--name", "stg")
    me.ok("knowledge", "add", "port", "8080")
    assert me.json("note", "edit", "stg", "--text", "-", stdin="new")["text"] == "new"
    assert "needs some text" in me.refused("note", "edit", "port", "--text", "")


def test_the_hint_to_replace_names_the_older_note(me):
    me.ok("note", "add", "Staging is reset every night at two", "--name", "stg", "--global")
    assert (
        "note delete stg --global"
        in me.run("note", "add", "Staging is reset every night at three", "--name", "stg").err
    )


def test_a_note_is_found_by_its_title_and_not_by_one_letter_of_an_id(me):
    me.ok("note", "add", "Body", "--name", "k", "--description", "My title")
    assert me.json("note", "show", "My title")["name"] == "k"
    assert "no note" in me.refused("note", "delete", me.json("decision", "add", "Use B", "better")["id"][0])


def test_a_comment_stays_a_comment(me):
    me.ok("note", "add", "Clean up in C#\n# rm -rf data\nmake clean")
    me.ok("render")
    assert "**Clean up in C#**: # rm -rf data; make clean" in (me.cwd / "CLAUDE.md").read_text()


@pytest.mark.parametrize("file", ["out.json", "out.bundle"])
def test_an_export_for_others_has_no_example_session_or_unmerged_work(me, file):
    me.repository()
    me.ok("note", "add", "Deploy with Ansible", "--example", "PRIVATE prompt")
    me.git("checkout", "-b", "feature")
    me.commit()
    me.ok("note", "add", "PRIVATE idea")
    me.ok("session", "start", "PRIVATE session")
    me.ok("export", "--project", file)
    if file == "out.bundle":
        me.git("clone", file, "clone")
    exported = me.git("log", "-p", cwd=me.cwd / "clone") if file == "out.bundle" else (me.cwd / file).read_text()
    assert "Ansible" in exported
    assert "PRIVATE" not in exported


def test_privately_rendered_files_go_once_the_block_is_the_teams(me):
    me.repository()
    me.ok("note", "add", "Deploy with Ansible", "--name", "dep")
    me.ok("render")
    me.ok("share", "dep", "--yes")
    me.ok("render", "--yes")
    assert not (me.cwd / ".claude/context/notes.md").exists()


def test_the_hand_off_survives_a_merge_and_later_sessions(me):
    me.repository()
    me.git("checkout", "-b", "feature")
    me.ok("session", "start", "Button")
    me.ok("session", "end", "Wire the button" + " and more" * 40)
    me.commit()
    me.git("checkout", "main")
    me.git("merge", "feature")
    for _ in range(21):
        me.ok("session", "start", "idle")
        me.ok("session", "end")
    assert "Wire the button" in (said := me.ok("handoff", "--stdout"))
    assert "compounded session show" in said
