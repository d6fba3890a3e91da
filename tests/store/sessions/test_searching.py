import json
import os
import re
import shutil
import sqlite3

import pytest

from support.machine import TOKEN, write
from support.transcripts import agent, ran, save, typed


def session(me, name, *rows, folder=None, day="2026-02-01"):
    folder = folder or me.cwd
    place = {"cwd": str(folder), "gitBranch": "fix-refs", "timestamp": f"{day}T10:00:00.000Z"}
    path = me.config / "projects" / re.sub(r"[\W_]", "-", str(folder)) / f"{name}.jsonl"
    return save(path, *({**row, **place} for row in rows))


def found(me, *arguments, **options):
    return [hit["session"] for hit in me.json("search", "--sessions", *arguments, **options)]


def holders(folder, words):
    return [
        path for path in folder.rglob("*") if path.is_file() and words.lower().encode() in path.read_bytes().lower()
    ]


@pytest.fixture(autouse=True)
def repository(me):
    me.repository()
    me.ok("config", "set", "autoBackup", "false")


def test_a_hit_says_when_where_and_how_to_read_on(me):
    session(me, "one", typed("hello"), typed("why is it slow?"), agent("The packedRefs file is read every time."))
    session(me, "two", typed("add a flag for refs"))
    best, _ = me.json("search", "--sessions", "what did we do about packed refs last month?")
    assert {key: best[key] for key in ("session", "host", "time", "branch", "turn", "excerpt", "resume")} == {
        "session": "one",
        "host": "claude-code",
        "time": "2026-02-01T10:00:00.000Z",
        "branch": "fix-refs",
        "turn": 2,
        "excerpt": "The packedRefs file is read every time.",
        "resume": "claude --resume one",
    }
    assert "search --around one:2" in me.ok("search", "--sessions", "packed")
    assert "Person: hello" in me.ok("search", "--around", "on:2")
    assert "no turn 9" in me.refused("search", "--around", "one:9")
    assert "--sessions" in me.run("search", "packed refs").err
    assert not me.run("search", "packed lunch").err


@pytest.mark.parametrize("words", ['"unclosed NEAR( a* ^b', "the", "数据库迁移", "café", "'; DROP TABLE turns"])
def test_any_words_are_only_words(me, words):
    session(me, "one", typed(f"请处理{words}问题" if "数" in words else f"about {words}"))
    assert found(me, words) == ["one"]


def test_scope_is_the_project_with_its_worktrees_and_never_the_asking_session(me):
    me.git("worktree", "add", "../beside")
    session(me, "beside", typed("walrus"), folder=me.home / "beside", day="2026-03-01")
    session(me, "own", typed("walrus"))
    session(me, "foreign", typed("walrus"), folder=me.repository(me.home / "project-2"))
    assert sorted(found(me, "walrus")) == ["beside", "own"]
    assert found(me, "walrus", "--since", "2026-02-15") == ["beside"]
    assert found(me, "walrus", CLAUDE_CODE_SESSION_ID="own") == ["beside"]
    assert found(me, "walrus", cwd=me.home / "project-2") == ["foreign"]
    assert len(found(me, "walrus", "--all-projects")) == 3


def test_a_path_finds_first_the_sessions_that_changed_it(me):
    session(me, "talked", typed("look at src/pay.py, the pay code in src/pay.py"), day="2026-05-01")
    session(me, "edited", typed("round it"), *ran("Edit", file_path=f"{me.cwd}/src/pay.py", new_string="x"))
    session(me, "by-shell", typed("go"), *ran("Bash", command="sed -i s/a/b/ src/pay.py"), day="2026-03-01")
    for path in ("src/pay.py", "pay.py", "./src/pay.py", f"{me.cwd}/src/pay.py"):
        assert found(me, path) == ["by-shell", "edited", "talked"]


def test_only_what_is_new_is_read_and_a_half_written_row_is_not_lost(me):
    path = session(me, "one", typed("walrus"), agent("first"))
    assert found(me, "walrus") == ["one"]
    row = json.dumps(agent("pelican")) + "\n"
    write(path, path.read_text().replace("first", "zebra") + row[:40])
    assert found(me, "pelican") == []
    write(path, path.read_text() + row[40:])
    assert found(me, "pelican") == ["one"]
    assert found(me, "zebra") == []
    (turn,) = me.json("search", "--around", "one:1")["turns"]
    assert [line["text"] for line in turn["lines"]] == ["walrus", "first", "pelican"]


def test_an_entry_goes_with_its_transcript_and_leaves_no_word(me):
    path = session(me, "one", typed("xylophonic"))
    assert found(me, "xylophonic") == ["one"]
    path.unlink()
    assert found(me, "xylophonic") == []
    assert not holders(me.store, "xylophon")


def test_kept_words_outlive_the_transcript_and_the_cache_and_learn_reads_them(me, model):
    path = session(me, "one", agent("I used npm."), typed("no, always use xylophonic here"))
    found(me, "xylophonic")
    me.ok("config", "set", "sessions.keep", "true")
    found(me, "xylophonic")
    path.unlink()
    assert me.json("search", "--sessions", "xylophonic")[0]["resume"] is None
    shutil.rmtree(me.store / "cache")
    assert found(me, "xylophonic") == ["one"]
    assert "1 session" in "".join(me.run("learn", "--dry-run")[1:])
    assert "--yes" in me.run("config", "set", "sessions.index", "false").err
    assert len(holders(me.store, "xylophon")) == 1
    me.ok("config", "set", "sessions.index", "false", "--yes")
    assert not holders(me.store, "xylophon")
    assert "sessions.index true" in me.refused("search", "--sessions", "x")


def test_no_secret_is_indexed_and_no_word_of_a_session_leaves_the_machine(me):
    me.ok("config", "set", "sessions.keep", "true")
    at_the_cut = "x " * 490 + TOKEN
    session(me, "one", typed(f"xylophonic {TOKEN}"), agent(f"use {TOKEN}"), *ran("Bash", command=f"echo {at_the_cut}"))
    assert found(me, "xylophonic") == ["one"]
    assert not holders(me.store, TOKEN[4:12])
    me.ok("task", "add", "something")
    me.ok("backup")
    me.ok("export", me.home / "all.bundle")
    for bundle in (me.home / "all.bundle", *(me.config / "compounded-backups").glob("*.bundle")):
        me.git("clone", "-q", "-b", "main", bundle, copy := me.home / f"copy-{bundle.name}")
        assert "xylophon" not in me.git("log", "--all", "-p", cwd=copy)
        assert "something" in me.git("log", cwd=copy)
    assert "xylophon" not in me.store_git("log", "--all", "-p")
    assert not me.store_git("status", "--porcelain")


def test_a_purged_text_does_not_come_back_from_the_transcript(me):
    me.ok("config", "set", "sessions.keep", "true")
    me.ok("task", "add", "call Xylophonic")
    session(me, "one", typed("the client is Xylophonic, a walrus"))
    found(me, "walrus")
    me.ok("purge", "--text", "-", "--yes", stdin="Xylophonic")
    assert not holders(me.store, "xylophon")
    assert found(me, "walrus") == ["one"]
    assert not holders(me.store, "xylophon")


def test_a_session_is_indexed_in_the_background_when_it_ends(hooked):
    path = session(hooked, "one", typed("xylophonic"))
    hooked.hook("SessionEnd", "one", transcript_path=str(path))
    hooked.settle()
    assert "--sessions" in hooked.run("search", "xylophonic").err


def test_a_damaged_index_is_built_again(me):
    session(me, "one", typed("walrus"))
    found(me, "walrus")
    write(me.store / "cache/sessions/index-1.db", os.urandom(9000))
    assert found(me, "walrus") == ["one"]


def test_older_and_archived_sessions_of_the_other_agents_are_found(me):
    from compounded.store.core import text

    def row(kind, **payload):
        return {"timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload}

    def message(words):
        return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": words}]}

    said = row("event_msg", type="user_message", message="walrus")
    save(
        me.home / ".codex/archived_sessions/rollout-a.jsonl", row("session_meta", id="archived", cwd=str(me.cwd)), said
    )
    oldest = [{"id": "oldest", "timestamp": "2025-06-01T00:00:00Z", "instructions": None}]
    oldest += [message(f"<environment_context><cwd>{me.cwd}</cwd></environment_context>"), message("walrus")]
    save(me.home / ".codex/sessions/rollout-b.jsonl", *oldest)
    document = {"sessionId": "json", "projectHash": "0", "messages": [{"id": "1", "type": "user", "content": "walrus"}]}
    chats = me.home / ".gemini/tmp" / text.digest(str(me.cwd), size=64) / "chats"
    write(chats / "session-1.json", json.dumps(document, indent=2))
    write(database := me.home / ".local/share/opencode/opencode-stable.db", "")
    with sqlite3.connect(database) as db:
        db.executescript(
            "CREATE TABLE session (id, directory, parent_id); CREATE TABLE message (id, session_id, data);"
            "CREATE TABLE part (id, message_id, session_id, time_created, time_updated, data);"
            f"INSERT INTO session VALUES ('stable', '{me.cwd}', NULL);"
            """INSERT INTO message VALUES ('m', 'stable', '{"role": "user"}');"""
            """INSERT INTO part VALUES ('p', 'm', 'stable', 1, 1, '{"type": "text", "text": "walrus"}');"""
        )
    db.close()
    assert sorted(found(me, "walrus")) == ["archived", "json", "oldest", "stable"]


@pytest.mark.parametrize("name", [".codex/sessions/rollout-a.jsonl.zst", ".local/share/opencode/opencode.db"])
def test_an_unknown_format_is_named_every_time(me, name):
    write(me.home / name, b"(\xb5/\xfd" + bytes(range(256)))
    for _ in range(2):
        assert name in me.run("search", "--sessions", "walrus").err


def test_the_gate_tightens_as_a_word_becomes_ordinary(me):
    me.topic("hooks", "Checkpoint hooks are installed by the enable command", "See the walrus manual.")
    prompt = "does the checkpoint hook still work here?"
    assert me.json("recall", prompt)
    session(me, "one", *(typed(f"checkpoint hook number {number}") for number in range(60)))
    assert not me.json("recall", prompt)
    assert not me.context("UserPromptSubmit", prompt=prompt)
    assert me.json("recall", "where is the walrus manual for the enable command?")
    me.ok("config", "set", "sessions.index", "false")
    assert me.json("recall", prompt)


def test_a_short_note_is_sent_once_and_a_shell_read_brings_a_note(me):
    me.topic("cents", "Cents are rounded half to even", "Cents are rounded half to even.", "--file", "file.txt")
    assert me.context("UserPromptSubmit", prompt="how are cents rounded?").count("half to even") == 1
    call = {"tool_name": "Bash", "tool_input": {"command": "sed -n 1,9p file.txt | head"}}
    assert "half to even" in me.context("PreToolUse", "other", **call)
    assert not me.context("PreToolUse", "third", tool_name="Bash", tool_input={"command": "echo file.txt"})


def test_the_very_words_of_a_short_question_come_first(me):
    session(me, "exact", typed("go"), agent("filler words " * 300 + "It was the packed-refs file."))
    session(me, "loose", typed("refs, packing"), agent("refs"))
    best, _ = me.json("search", "--sessions", "packed refs")
    assert best["session"] == "exact"
    assert "packed-refs" in best["excerpt"]


def test_plans_and_commands_are_found_and_a_refused_edit_is_no_change(me):
    command = "<command-name>/plan</command-name>\n<command-args>a pelican</command-args>"
    refused = ran("Edit", "The user doesn't want to proceed", True, file_path="pay.py")
    session(me, "one", typed("Implement the following plan: walrus"), typed(command), *refused)
    assert (found(me, "walrus"), found(me, "pelican"), found(me, "pay.py")) == (["one"], ["one"], [])


def test_kept_words_stay_with_their_project_when_the_worktree_and_the_cache_go(me):
    me.git("worktree", "add", "../beside")
    session(me, "beside", typed("walrus"), folder=me.home / "beside")
    early = session(me, "early", typed("pelican"))
    found(me, "walrus")
    me.ok("config", "set", "sessions.keep", "true")
    early.unlink()
    found(me, "walrus")
    me.git("worktree", "remove", "../beside")
    shutil.rmtree(me.store / "cache")
    assert (found(me, "walrus"), found(me, "pelican")) == (["beside"], ["early"])


def test_the_agent_reads_another_projects_session_only_through_a_dialog(me):
    def decision(command):
        reply = me.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
        return reply["hookSpecificOutput"]["permissionDecision"]

    client, inside = me.repository(me.home / "client"), {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s1"}
    session(me, "theirs", typed("the wombat launch"), folder=client)
    assert found(me, "wombat", cwd=client) == ["theirs"]
    me.hook("SessionStart", source="startup")
    assert "another project" in me.refused("search", "--around", "theirs:1", **inside)
    assert "another project" in me.refused("search", "--sessions", "wombat", cwd=client, **inside)
    me.ok("rule", "add", "quiet", "No echo", "--global", "--command", "echo *")
    assert "another project" in me.refused("rule", "test", "quiet", cwd=client, **inside)
    for arguments in ("search --around=theirs:1 --all-projects", "search x --all-projects --sessions"):
        assert decision(f"compounded {arguments}") == "ask"
    assert decision("compounded rule test a --transcripts /elsewhere") == "ask"
    assert "wombat" in me.ok("search", "--around", "theirs:1", "--all-projects", **inside)


@pytest.mark.parametrize("is_noticed", [True, False])
@pytest.mark.parametrize("later", ["okapi", "okapi " * 200], ids=["shorter", "longer"])
def test_kept_words_survive_a_transcript_that_starts_again(me, is_noticed, later):
    me.ok("config", "set", "sessions.keep", "true")
    path = session(me, "one", typed("we chose zebrafish for the ledger"))
    assert found(me, "zebrafish") == ["one"]
    path.unlink()
    if is_noticed:
        found(me, "zebrafish")
    session(me, "one", typed(later))
    assert [found(me, word) for word in ("zebrafish", "okapi")] == [["one"], ["one"]]
    shutil.rmtree(me.store / "cache")
    assert [found(me, word) for word in ("zebrafish", "okapi")] == [["one"], ["one"]]


@pytest.mark.parametrize("keep", [False, True])
def test_uninstall_deletes_the_words_unless_the_person_keeps_them(me, keep):
    me.ok("install")
    me.ok("config", "set", "sessions.keep", str(keep))
    session(me, "one", typed("the admin word is marigold"))
    assert found(me, "marigold") == ["one"]
    me.ok("uninstall")
    assert bool(holders(me.store, "marigold")) == keep


def test_sessions_follow_a_project_that_is_renamed_and_gets_its_first_remote(me):
    session(me, "one", typed("the bison is in the ledger"))
    assert found(me, "bison") == ["one"]
    me.cwd = me.cwd.rename(me.cwd.with_name("renamed"))
    me.git("remote", "add", "origin", "https://example.com/x/renamed")
    assert found(me, "bison") == ["one"]


def test_sessions_do_not_pass_to_another_project_in_the_same_folder(me):
    session(me, "one", typed("the zebra is in the ledger"))
    assert found(me, "zebra") == ["one"]
    first = me.cwd
    moved = me.cwd = first.rename(first.with_name("renamed"))
    assert found(me, "zebra") == ["one"]
    first.mkdir()
    me.cwd = first
    me.git("init")
    me.git("commit", "--allow-empty", "-m", "Another beginning")
    assert found(me, "zebra") == []
    me.cwd = moved
    assert found(me, "zebra") == ["one"]


def test_sessions_of_a_deleted_project_do_not_pass_to_the_next_in_its_folder(me):
    me.git("remote", "add", "origin", "https://example.com/x/first")
    session(me, "one", typed("the zebra is in the ledger"))
    assert found(me, "zebra") == ["one"]
    shutil.rmtree(me.cwd)
    me.repository(remote="https://example.com/x/second")
    assert found(me, "zebra") == []
