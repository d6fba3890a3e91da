"""Rules judge what really happened, by whatever route. Most of the rules here are the manual's examples."""

import os
import time

import pytest

from compounded.hooks.events import rule_facts
from support.machine import write
from support.rules import LINT_FIRST, Agent, example


@pytest.fixture
def agent(hooked):
    hooked.repository()
    hooked.hook("SessionStart", source="startup")
    return Agent(hooked)


@pytest.fixture
def linted(me, agent):
    me.ok("rule", "add", *LINT_FIRST, "--level", "block")
    agent.write("a.py")
    agent.bash("make lint")
    assert agent.bash("git commit") == "ran"
    return agent


def by_script(path):
    time.sleep(0.03)  # A file's time is coarser than the clock's.
    write(path, os.urandom(4).hex())
    time.sleep(0.03)


@pytest.mark.parametrize(
    ("line", "how", "passes"),
    [
        ("make lint", {"fails": True}, False),
        ("make lint | tail", {"response": {"stdout": "make: *** [lint] Error 1"}}, False),
        ("make lint | tail", {"response": {"stdout": "All good"}}, False),
        ("make lint | tail", {"response": {"stdout": "All checks passed!"}}, True),
        ("make lint || true", {"response": {"stdout": "Found 2 errors."}}, False),
        ("make lint | grep error", {"fails": True}, False),
        ("make lint", {"response": {"backgroundTaskId": "b1"}}, False),
        ("python3 -X dev -u -m make lint", {"fails": True}, False),
        ("make lint &", {}, False),
        ("make lint; echo $?", {"response": {"stdout": "1"}}, False),
        ("make lint; echo $?", {"response": {"stdout": "3 passed\n0"}}, True),
        ("make lint || echo broken", {"response": {"stdout": "broken"}}, False),
        ("make lint | head -1", {"response": {"stdout": "test_a.py F..  [100%]"}}, False),
        ("make lint && sed -i s/a/b/ a.py", {}, False),
        ("sed -i s/a/b/ a.py && make lint", {}, True),
    ],
)
def test_the_newest_run_decides(linted, line, how, passes):
    linted.bash(line, **how)
    assert (linted.bash("git commit") == "ran") == passes


def test_a_question_to_the_checker_and_a_run_during_an_edit_are_no_pass(linted):
    linted.write("a.py")
    linted.bash("make lint --help")
    assert linted.bash("git commit") == "deny"
    linted.bash("make lint", meanwhile=lambda: linted.write("b.py"))
    assert linted.bash("git commit") == "deny"


def test_an_edit_earlier_in_the_line_counts(linted):
    assert linted.bash("echo x > b.py && git commit") == linted.bash("make lint && rm a.py && git commit") == "deny"
    assert linted.bash("echo x > b.py && make lint && git commit") == "ran"


def test_git_shows_what_a_script_changed_but_a_formatters_own_changes_do_not_count(me, linted):
    linted.bash("./generate", meanwhile=lambda: by_script(me.cwd / "made/api.py"))
    assert linted.bash("git commit") == "deny"
    linted.bash("make lint", meanwhile=lambda: by_script(me.cwd / "made/api.py"))
    assert linted.bash("git commit") == "ran"


def test_git_is_asked_only_at_the_rules_moment_and_after_its_check(me, linted):
    me.wrap_git(f'echo "$@" >> {me.home}/calls')
    for line in ("ls", "git status"):
        linted.bash(line)
    linted.write("a.py")
    assert not (me.home / "calls").exists()
    linted.bash("git commit")
    assert len((me.home / "calls").read_text().splitlines()) == 1


def test_a_change_from_before_the_session_counts_only_when_it_is_committed(me, agent):
    write(me.cwd / "scratch.py", "x")
    time.sleep(1.1)
    me.hook("SessionStart", "later", source="startup")
    agent = Agent(me, "later")
    me.ok("rule", "add", *LINT_FIRST, "--level", "block")
    assert [agent.bash("git commit -am x"), agent.bash("git add . && git commit -m x")] == ["ran", "deny"]
    agent.bash("make lint")
    assert agent.bash("git add . && git commit -m x") == "ran"


@pytest.mark.parametrize(
    ("on", "line", "held"),
    [
        ("main", "git commit -m x", True),
        ("main", "git checkout -b fix && git commit -m x", False),
        ("main", "git checkout file.txt && git commit -m x", True),
        ("main", "git -C trees/one commit -m x", False),
        ("main", "cd trees/one && git commit -m x", False),
        ("main", "git push", True),
        ("main", "git push origin fix", False),
        ("main", "git checkout missing; git commit -m x", True),
        ("main", "git checkout -b one\ngit commit -m x", True),
        ("main", "git checkout -b new\ngit commit -m x", False),
        ("main", "git fetch\ngit checkout colleague\ngit commit -m x", False),
        ("main", "git checkout feat/$N; git commit -m x", False),
        ("main", "git worktree add --detach trees/two main && cd trees/two && git commit -m x", False),
        ("main", "git branch new; git checkout new; git commit -m x", False),
        ("main", "git worktree add -b new trees/two && cd trees/two && git commit -m x", False),
        ("main", "cd $(mktemp -d) && git init && git commit -m x", False),
        ("fix", "git commit -m main", False),
        ("fix", "git switch main && git commit -m x", True),
        ("fix", "git switch main && cd src && git commit -m x", True),
        ("fix", "git branch -M main && git commit -m x", True),
        ("main", "git switch fix && git switch - && git commit -m x", True),
        ("fix", "git push -u origin HEAD", False),
        ("fix", "git push origin +HEAD:refs/heads/main", True),
    ],
)
def test_never_on_main(me, agent, on, line, held):
    me.git("worktree", "add", me.cwd / "trees/one")
    me.git("checkout", "-B", on)
    me.ok(*example("not-on-main"), "--command", "git push")
    assert (agent.bash(line) == "deny") == held


def test_never_commit_the_plan(me, agent):
    me.ok(*example("no-plan"))
    assert agent.bash("echo x > PLAN.md && git add -A && git commit -m x") == "deny"
    write(me.cwd / "PLAN.md", "Steps")
    held = ["git add -A && git commit -m x", "git add . ; git commit", "git add '*.md' && git commit"]
    free = ["git commit -am PLAN.md", "git add file.txt && git commit", "git add . ':!PLAN.md' && git commit"]
    assert [agent.bash(line) for line in (*free, *held)] == ["ran"] * 3 + ["deny"] * 3
    assert "would hold PLAN.md" in agent.reason
    me.git("add", "PLAN.md")
    assert agent.bash("git commit") == "deny"
    assert agent.bash("git restore --staged PLAN.md && git commit") == agent.bash("git commit file.txt") == "ran"
    me.git("commit", "-m", "By hand")
    write(me.cwd / "PLAN.md", "More steps")
    assert [agent.bash("git commit -m x"), agent.bash("git commit -am x")] == ["ran", "deny"]
    me.git("rm", "-f", "--cached", "PLAN.md")
    assert agent.bash("git commit -m 'Take it out'") == "ran"


@pytest.mark.parametrize(
    ("message", "may"),
    [
        *(
            (words, True)
            for words in ("Commit it", "no, commit it now", "If not done yet commit it", "don't push, just commit")
        ),
        *(
            (words, False)
            for words in ("fix it", "fix it but don't commit", "Don't stage, push, or commit", "Stop committing")
        ),
        *(
            (words, False)
            for words in ("do not make any more commits", "I'll commit myself", "mend the pre-commit hook")
        ),
        *((words, False) for words in ("show what is uncommitted", "what broke in the last commit?")),
    ],
)
def test_commit_only_when_asked(me, agent, message, may):
    me.ok(*example("when-asked"))
    agent.prompt("commit this")
    agent.prompt(message)
    assert (agent.bash("git commit") == "ran") == may


def test_format_lint_and_test(me, agent):
    me.ok(*example("all-three"), "--level", "block")
    agent.write("src/a.py")
    agent.bash("make format lint")
    assert agent.bash("git commit") == "deny"
    assert "run `make test` after" in agent.reason
    assert agent.bash("make test && git commit") == "ran"


def test_a_screenshot_before_the_stop(me, agent):
    me.ok(*example("screenshot"))
    agent.write("web/app.css")
    agent.call("mcp__browser__take_screenshot", fails=True)
    assert "use the tool `*screenshot*`" in agent.stop()
    agent.prompt("make it blue")
    agent.write("web/app.css")
    agent.call("mcp__browser__take_screenshot")
    assert not agent.stop()


def test_a_test_may_come_first_but_not_from_an_earlier_turn(me, agent):
    me.ok(*example("test-too"))
    agent.prompt("add sums")
    agent.write("tests/test_sum.py")
    agent.write("src/sum.py")
    assert not agent.stop()
    agent.prompt("add products")
    agent.bash("cat > src/product.py <<E\nx\nE")
    assert agent.stop()


def test_unless_excuses_only_its_own_command(me, agent):
    me.ok("rule", "add", "dry", "Try it first", "--command", "git push", "--unless", "--dry-run", "--level", "block")
    assert agent.bash("git push --dry-run && ls") == "ran"
    assert agent.bash("git push --dry-run && git push") == agent.bash("git clean --dry-run; git push") == "deny"


def test_reading_by_any_route_and_every_shell(me, agent):
    me.ok(*example("no-env"))
    me.ok("rule", "add", "no-curl", "No", "--tool", "bash", "--matches", "curl", "--level", "block")
    assert agent.call("Read", file_path=str(me.cwd / ".env")) == agent.bash("cd . && cat .env") == "deny"
    assert agent.bash("echo .env >> .gitignore") == "ran"
    assert agent.call("Monitor", command="curl x") == agent.call("Monitor", command="compounded purge x") == "deny"


def test_a_twice_overridden_reminder_is_silent_for_the_session(me, agent):
    me.ok("rule", "add", "no-rm", "Keep files", "--command", "rm")
    seen = []
    for turn in range(3):
        agent.prompt("go on")
        seen += [agent.bash(f"rm {turn}"), agent.bash(f"rm {turn}"), agent.bash("rm other")]
    assert seen == ["deny", "ran", "ran"] * 2 + ["ran"] * 3


def test_a_catch_up_that_runs_out_of_time_goes_on_in_the_background(me, agent, monkeypatch):
    edit = {"type": "tool_use", "id": "e", "name": "Edit", "input": {"file_path": str(me.cwd / "a.py")}}
    me.append_transcript({"type": "assistant", "cwd": str(me.cwd), "message": {"content": [edit]}})
    me.ok("rule", "add", *LINT_FIRST)
    monkeypatch.setattr("compounded.store.rules.catching_up.histories", lambda *_: time.sleep(60))
    monkeypatch.setattr(rule_facts, "_SECONDS", 0.1)
    assert agent.bash("git commit") == "ran"
    assert "still reading" in agent.notice
    me.settle()
    assert agent.bash("git commit") == "deny"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("edit: [*.ts, *.tsx]", {"edit": ["*.ts", "*.tsx"]}),
        ("edit:\n  - *.ts # sources\n  - {a,b}/**", {"edit": ["*.ts", "{a,b}/**"]}),
        ("edit: *.{ts,tsx}, *.js", {"edit": ["*.{ts,tsx}", "*.js"]}),
        ("command: git commit, git push # always", {"command": ["git commit", "git push"]}),
        ("tool: run_shell_command", {"tool": ["Bash"]}),
        ('edit: a\nadds: "\\bprint\\("', {"adds": [r"\bprint\("]}),
        ('edit: "a"\nadds: "\\bTODO\\b"', {"adds": [r"\bTODO\b"]}),
        ("edit: a\nadds: # noqa", {"adds": ["# noqa"]}),
        ("edit: a\nadds: [a-z]", {"adds": ["[a-z]"]}),
        ("edit: a\nadds: ['a, b', \"\\d{1,3}\"]", {"adds": ["a, b", r"\d{1,3}"]}),
        (
            "command: git commit,git push\nbranch: origin/main",
            {"command": ["git commit", "git push"], "branch": ["main"]},
        ),
        ("edit: a\nadds: |\n  print", {"adds": ["print"]}),
        ("command: |\n  git commit\n  git push", {"command": ["git commit", "git push"]}),
        ("edit: a\nadds: /todo/i", {"adds": ["(?i)todo"]}),
        ("edit: .ts, .env", {"edit": ["*.ts", ".env"]}),
        ("edit: *.ts *.tsx", {"level": None}),
    ],
)
def test_a_typed_rule_means_what_it_says_or_is_refused(me, agent, typed, meant):
    write(me.store / "rules/mine.md", f"---\n{typed}\n---\nMine\n")
    row = me.json("rule", "show", "mine")
    assert {key: row[key] for key in meant} == meant


def test_a_script_behind_a_check_is_not_taken_for_the_check(me, linted):
    linted.bash("make lint && python gen.py", meanwhile=lambda: by_script(me.cwd / "made.py"))
    assert linted.bash("git commit") == linted.bash("true || make lint && git commit") == "deny"


def test_a_scripts_change_still_counts_once_it_is_committed(me, agent):
    me.ok(
        "rule", "add", "lint", "Lint", "--command", "git push", "--needs-command", "make lint", "--since-edit", "*.py"
    )
    assert agent.bash("git push") == "ran"
    agent.bash("./generate", meanwhile=lambda: by_script(me.cwd / "api.py"))
    me.git("add", ".")
    me.git("commit", "-m", "Generated")
    assert agent.bash("git push") == "deny"


def test_removing_a_test_is_no_test_and_clearing_a_cache_is_no_edit(me, agent):
    me.ok(*example("test-too"))
    agent.prompt("tidy up")
    agent.bash("rm -rf src/__pycache__")
    assert not agent.stop()
    agent.write("src/sum.py")
    agent.bash("rm tests/test_sum.py")
    assert agent.stop()


def test_a_line_can_put_the_plan_out_of_reach_or_name_it_indirectly(me, agent):
    me.ok(*example("no-plan"))
    write(me.cwd / "PLAN.md", "Steps")
    for first in ("echo PLAN.md >> .gitignore", "mv PLAN.md ../old.md"):
        assert agent.bash(f"{first} && git add -A && git commit") == "ran"
    assert agent.bash("git add $(ls) && git commit") == agent.bash("git add {PLAN,a}.md && git commit") == "deny"
    me.commit("PLAN.md")
    write(me.cwd / "PLAN.md", "More")
    assert agent.bash("git rm --cached PLAN.md && git commit -am x") == "ran"


def test_more_ways_to_read(me, agent):
    me.ok(*example("no-env"))
    assert agent.bash(". .env") == agent.bash("cut -d = -f 2 .env") == agent.call("Grep", path=".env") == "deny"
    assert agent.bash("cat .env.example") == agent.bash("grep -r --exclude .env KEY src") == "ran"


@pytest.mark.parametrize(
    ("key", "value", "line"),
    [("push.default", "upstream", "git push origin fix"), ("remote.origin.push", "HEAD:refs/heads/main", "git push")],
)
def test_a_push_goes_where_gits_settings_send_it(me, agent, key, value, line):
    me.git("remote", "add", "origin", me.cwd)
    me.git("fetch")
    me.git("checkout", "-b", "fix", "--track", "origin/main")
    me.ok(*example("not-on-main"), "--command", "git push")
    me.git("config", "remote.heroku.push", "HEAD:refs/heads/main")
    assert agent.bash(line) == "ran"
    me.git("config", key, value)
    assert agent.bash(line) == "deny"


def test_a_check_of_other_files_than_those_that_the_line_leaves_is_no_pass(me, linted):
    linted.write("a.py")
    linted.bash("git stash -u && make lint && git stash pop", meanwhile=lambda: by_script(me.cwd / "a.py"))
    assert linted.bash("git commit") == "deny"


def test_a_file_is_changed_by_a_wildcard_by_find_and_with_its_folder(me, agent):
    me.commit("db/old/1.sql")
    me.commit(".gitignore", "build\n")
    write(me.cwd / "build/made.sql", "x")
    me.ok("rule", "add", "keep", "Leave the migrations", "--edit", "*.sql", "--level", "block")
    held = [
        "rm db/old/*",
        "rm -rf db",
        "mv db ../gone",
        "find . -name '1.*' -exec sed -i s/a/b/ {} +",
        "find db -delete",
    ]
    assert [agent.bash(line) for line in held] == ["deny"] * len(held)
    assert [agent.bash(line) for line in ("rm -rf build", "rm *.txt", "find . -name '*.pyc' -delete")] == ["ran"] * 3


def test_ripgrep_reads_hidden_and_ignored_files_only_when_told_to(me, agent):
    me.ok(*example("no-env"))
    write(me.cwd / ".env", "KEY=1")
    assert [agent.bash(line) for line in ("rg KEY", "rg --hidden -tpy KEY", "rg --hidden KEY")] == [
        "ran",
        "ran",
        "deny",
    ]
    write(me.cwd / ".gitignore", ".env")
    assert [agent.bash(line) for line in ("rg --hidden KEY", "rg -uu KEY")] == ["ran", "deny"]


def test_a_copy_changes_only_the_files_that_it_makes(me, agent):
    for path in ("db/1.sql", "new/2.sql", "db/ts/a.ts"):
        me.commit(path)
    (me.cwd / "link").symlink_to("db/ts")
    me.ok("rule", "add", "keep", "Leave these", "--edit", "db/1.sql", "--edit", "db/ts/*.ts", "--level", "block")
    free = ["mv new/*.sql db/", r"find db -name '*.sql' -exec cp {} new/ \;", "find . -type l -delete", "rm link"]
    assert [agent.bash(line) for line in free] == ["ran"] * len(free)
    assert agent.bash("rm db/**/*.{ts,tsx}") == "deny"


def test_a_protected_folder_is_seen_among_more_files_than_are_looked_at(me, agent):
    for number in range(2100):
        write(me.cwd / f"src/a/{number}.ts", "x")
    write(me.cwd / "src/zz/kept.ts", "x")
    me.ok("rule", "add", "keep", "Leave it", "--edit", "src/zz/**", "--level", "block")
    assert agent.bash("rm -rf src") != "ran"


def test_a_formatters_change_does_not_count_for_a_new_branch_in_the_same_line(me, linted):
    linted.bash("make lint && git checkout -b next && git stash list", meanwhile=lambda: by_script(me.cwd / "a.py"))
    assert linted.bash("git commit") == "ran"
