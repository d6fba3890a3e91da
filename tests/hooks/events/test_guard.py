import pytest

from compounded.hooks.events import command_rules


def decision(me, tool, **arguments):
    return (
        me.hook("PreToolUse", tool_name=tool, tool_input=arguments)
        .get("hookSpecificOutput", {})
        .get("permissionDecision")
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("compounded task add 'a; b > c $(d)' --priority high", "allow"),
        ('compounded --json decision "use trust" "why"', "allow"),
        ("compounded -o json task list 2>&1", "allow"),
        ("compounded skill propose - --hint 'x' <<'E'\ncompounded skill trust x\n$(y)\nE", "allow"),
        ("compounded skill propose - --hint 'x' <<E\n$(y)\nE", None),
        ("compounded note add - <<'E'\nx\nE\nrm -rf src", None),
        ("compounded task list; rm -rf src", None),
        ('compounded task add "$(cat key)"', None),
        ("compounded task list > out.txt", None),
        ("./compounded task list", None),
        ("compounded handoff", None),
        ("grep -r compounded trust", None),
        ("cat ~/.claude/compounded/USER.md", None),
        ("X=1", None),
        ("compounded skill trust --help", "allow"),
        ("compounded skill trust x --to trusted --reason --help", "deny"),
        ("git -C ~/.claude/compounded log --grep add", None),
        ("git -C ~/.claude/compounded commit -am x", "deny"),
        ("cd ~/.claude/compounded && rm -rf skills", "deny"),
        ("cd ~/.claude/compounded && ls > /tmp/list", None),
        ("sed -i.bak s/a/b/ ~/.claude/compounded/USER.md", "deny"),
        ("cp x ~/.claude/compounded/USER.md", "deny"),
        ("true &> ~/.claude/compounded/USER.md", "deny"),
        ("compounded skill trust x --to autonomous", "deny"),
        ("compounded skill pin x # --help", "deny"),
        ("compounded skill pin x > --help", "deny"),
        ("compounded -qo json pin x", "deny"),
        ("compounded decision -qo json delete 12", "ask"),
        ("compounded decision delet? 12", None),
        ("compounded task add x <<'E'\nE\ncompounded undo\nE", "deny"),
        ("compounded task add x <<E\n`compounded undo`\nE", "deny"),
        ("compounded user", "allow"),
        ("eval compounded undo", "deny"),
        ("compounded skill use x", "deny"),
        ("compounded some-new-command", "deny"),
        ("compounded decision delete 12", "ask"),
        ("compounded skill propose x --hint y --force", "deny"),
        ("compounded skill propose x --hint y -qf", "deny"),
        ("compounded user add x --allow-secret", "deny"),
        ("true && A=1 env B=2 /usr/bin/cmem pin x", "deny"),
        ("bash -c 'compounded undo'", "deny"),
        ("sh <<'E'\ncompounded undo\nE", "deny"),
        ('echo "$(compounded undo)"', "deny"),
        ("compounded undo 'unclosed", "deny"),
        ("python -m compounded.cli.main undo", "deny"),
        ("mv ~/.claude/compounded/skills/.verified/x ~/.claude/compounded/skills/.trusted/", "deny"),
        ("echo x >> $HOME/.claude/compounded/USER.md", "deny"),
    ],
)
def test_what_the_model_may_run(me, command, expected):
    assert decision(me, "Bash", command=command) == expected


def test_topic_writes_follow_the_switch(me):
    me.ok("config", "set", "memory.auto", "false")
    assert decision(me, "Bash", command="compounded note add x") == "deny"
    write = ("note", "add", "--name", "x", "--description", "d", "t")
    me.refused(*write, CLAUDECODE="1")
    me.refused(*write, CLAUDECODE="1", CLAUDE_CODE_CHILD_SESSION="1")
    me.ok(*write)


def test_the_person_is_never_sent_to_a_command_that_does_not_exist():
    for command in ("compounded remember x", "compounded task frobnicate 12"):
        assert command_rules.judge(command, lambda path: False).reason.startswith("There is no command")


def test_file_tools(hooked):
    me = hooked
    (me.cwd / "link").symlink_to(me.store)
    for path in (me.store / "USER.md", me.plugin / "x", "link/USER.md", "../.claude/compounded/new"):
        assert decision(me, "Write", file_path=str(path)) == decision(me, "Edit", file_path=str(path)) == "deny"
    assert decision(me, "Write", file_path=f"{me.store}-notes/x") is None
    assert decision(me, "Read", file_path="x") is None
    reads = [
        decision(me, "Read", file_path=str(me.plugin / "learned/skills/x" / name)) for name in ("run.sh", "SKILL.md")
    ]
    assert reads == ["allow", None]
