import fcntl

from support.machine import write
from support.model import LINT, found
from support.transcripts import ran, rejected, save, typed


def sessions(me, count):
    for number in range(count):
        save(
            me.home / f"sessions/{number}.jsonl",
            typed(f"MESSAGE{number}", timestamp=f"2026-0{number + 1}-15T00:00:00Z"),
        )
    return "learn", "--transcripts", me.home / "sessions"


def test_it_says_the_cost_first_reads_sessions_together_and_after_a_failure_apart(me, model):
    command = sessions(me, 3)
    assert "3 sessions takes 1 call through your Claude Code" in me.run(*command, "--dry-run").err
    assert model.prompts == []
    overloaded = {"is_error": True, "api_error_status": 529}
    model.answers(overloaded, found(LINT), overloaded, found())
    for _ in range(2):
        assert "overloaded" in me.refused(*command)
    assert len(me.json("review", "list")) == 1
    model.answers(found())
    result = me.run(*command)
    assert "takes 1 call" in result.err
    assert "1 of 1" in result.err
    write(me.home / "sessions/copy.jsonl", (me.home / "sessions/0.jsonl").read_bytes())
    assert "nothing new to read" in me.ok(*command)
    assert len(model.prompts) == 1


def test_what_since_leaves_out_can_be_read_later(me, model):
    me.ok(*sessions(me, 3), "--since", "2026-03-01")
    assert len(model.prompts) == 1
    assert "MESSAGE2" in model.prompts[0]
    me.ok("learn", "--transcripts", me.home / "sessions")
    assert "MESSAGE0" in model.prompts[1]


def test_a_long_session_is_read_whole_in_calls_of_bounded_size(model):
    model.learn([typed(f"START{number} {'word ' * 900} END{number}") for number in range(20)])
    assert 1 < len(model.prompts) < 6
    assert max(map(len, model.prompts)) < 34_000
    assert all(f"{end}{number}" in "".join(model.prompts) for number in range(20) for end in ("START", "END"))


def test_instruction_files_give_rules_and_only_a_changed_section_is_read_again(me, model):
    content = "## Layout\nIt has folders.\n## Checks\nAlways lint first.\n"
    write(me.cwd / "CLAUDE.md", content)
    (me.cwd / "AGENTS.md").symlink_to("CLAUDE.md")
    model.answers(found({**LINT, "message": 2}, {"message": 1, "lesson": "Use folders.", "form": "note"}), found())
    (suggestion,) = me.json("learn")
    assert (suggestion["kind"], suggestion["evidence"][0]["where"], len(model.prompts)) == (
        "rule",
        str(me.cwd / "CLAUDE.md"),
        1,
    )
    write(me.cwd / "CLAUDE.md", content.replace("folders", "files").encode("utf-16"))
    me.ok("learn")
    assert "has files" in model.prompts[1]
    assert "Always lint" not in model.prompts[1]
    write(me.cwd / "CLAUDE.md", "café".encode("latin-1"))
    assert "not UTF-8" in me.run("learn").err


def test_without_a_model_rejections_are_listed_and_a_model_later_replaces_them(me, request):
    save(me.home / "sessions/a.jsonl", *rejected("cd app && git add . && git commit -m x", "lint first"), typed("hi"))
    for _ in range(2):
        (suggestion,) = me.json("learn", "--transcripts", me.home / "sessions")
    assert (suggestion["kind"], suggestion["change"]["trigger"], len(suggestion["evidence"])) == (
        "rejection",
        {"command": ["git commit"]},
        1,
    )
    request.getfixturevalue("model").answers(found(LINT))
    me.ok("learn", "--transcripts", me.home / "sessions")
    assert [row["kind"] for row in me.json("review", "list")] == ["rule"]


def test_without_a_model_a_rejected_command_that_is_run_all_the_time_is_only_advice(me):
    busy = [row for _ in range(20) for row in (typed("go"), *ran("Bash", command="git commit"))]
    save(me.home / "sessions/a.jsonl", *busy, *rejected("git commit -m x", "lint first"))
    (suggestion,) = me.json("learn", "--transcripts", me.home / "sessions")
    assert suggestion["change"]["trigger"] == {"level": "advise", "command": ["git commit"]}


def test_a_project_with_a_gateway_of_its_own_is_not_sent_elsewhere(me, model):
    write(me.cwd / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}})
    assert "nothing was sent" in me.refused(*sessions(me, 1))
    assert model.prompts == []


def test_small_talk_costs_no_call(model):
    assert model.learn([typed("hi"), typed("Thanks!")]) == []
    assert model.prompts == []


def test_imports_nested_files_and_other_tools_rules_come_in_with_their_globs(me, model):
    me.repository()
    write(me.home / "private.md", "OUTSIDE")
    write(me.cwd / "CLAUDE.md", "@docs/style.md and @../private.md")
    write(me.cwd / "docs/style.md", "IMPORTED @../CLAUDE.md")
    write(me.cwd / "web/CLAUDE.md", "NESTED")
    write(me.cwd / ".claude/rules/api/go.md", '---\npaths:\n  - "api/**/*.go"\n---\nSCOPED')
    me.ok("learn")
    sent = "".join(model.prompts)
    assert [word in sent for word in ("IMPORTED", "NESTED", "SCOPED", "OUTSIDE")] == [True, True, True, False]
    model.answers(found({"message": 1, "lesson": "Name hooks useX.", "form": "rule"}))
    write(me.cwd / ".claude/rules/api/go.md", "Claude Code loads this itself.")
    assert me.json("learn") == []
    write(
        me.cwd / ".cursor/rules/react.mdc", "---\ndescription:\nglobs: *.tsx,src/**/*.{js,jsx}\n---\nName hooks useX."
    )
    (suggestion,) = me.json("learn")
    assert suggestion["change"]["trigger"] == {"level": "advise", "edit": ["*.tsx", "src/**/*.{js,jsx}"]}


def test_each_way_in_says_so_while_sessions_are_being_read(me):
    me.ok("status")
    with open(me.store / ".git/compounded/learn.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "being read in the background" in me.ok("review")
        assert "is reading sessions" in me.refused("learn")


def test_advice_from_an_instruction_file_is_never_taken_unasked(me, model):
    me.ok("config", "set", "learn.accept", "advice")
    model.answers(found({"message": 1, "lesson": "Name hooks useX.", "form": "rule"}))
    write(me.cwd / ".cursor/rules/react.mdc", "---\nglobs: *.tsx\n---\nName hooks useX.")
    me.ok("learn")
    assert me.json("rule", "list") == []
    assert [row["change"]["trigger"]["level"] for row in me.json("review", "list")] == ["advise"]
