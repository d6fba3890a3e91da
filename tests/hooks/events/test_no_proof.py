"""What a rule cannot prove, it does not pass."""

import os
import shutil

import pytest

from support.machine import write
from support.rules import LINT_FIRST, Agent, example


@pytest.fixture
def agent(hooked):
    hooked.repository(remote="https://example.com/shop")
    hooked.commit("src/a.py", "a = 1\n")
    hooked.hook("SessionStart", source="startup")
    return Agent(hooked)


def test_a_block_whose_pattern_is_too_slow_asks(me, agent):
    me.ok("rule", "add", "slow", "Slow", "--tool", "Bash", "--matches", "(a+)+$", "--level", "block")
    assert agent.bash(f"echo {'a' * 40}!") == "ask"
    assert "took too long" in agent.reason


def test_a_block_asks_when_git_gives_no_answer(me, agent):
    me.ok(*example("no-plan"))
    me.wrap_git('case " $* " in *" --untracked-files=all "*) exit 128 ;; esac')
    assert agent.bash("git commit -m x") == "ask"


def test_a_message_in_a_language_that_we_cannot_read_leaves_it_to_the_person(me, agent):
    me.ok(*example("when-asked"))
    decisions = []
    for message in ("jangan commit dulu", "Don't commit", "Please commit"):
        agent.prompt(message)
        decisions.append(agent.bash("git commit"))
    assert decisions == ["ask", "deny", "ran"]


def test_the_previous_branch_is_known(me, agent):
    me.ok(*example("not-on-main"))
    me.git("checkout", "-b", "work")
    assert [agent.bash(f"git checkout {branch} && git commit") for branch in ("-", "@{-1}", "work")] == [
        "deny",
        "deny",
        "ran",
    ]


def test_another_repository_is_not_the_projects(me, agent):
    me.ok("rule", "add", *LINT_FIRST, "--level", "block")
    web, clone = me.repository(me.home / "web"), me.repository(me.home / "clone", "git@example.com:shop.git")
    agent.write(web / "a.py")
    assert agent.bash("git commit") == "ran"
    agent.write("a.py")
    assert [agent.bash(line) for line in (f"cd {web} && git commit", f"git -C {web} commit")] == ["ran", "ran"]
    assert agent.bash(f"cd {clone} && git commit") == "deny"


@pytest.mark.parametrize("scope", [(), ("--global",)])
def test_a_check_in_another_repository_proves_nothing_here(me, agent, scope):
    me.ok("rule", "add", *LINT_FIRST, "--level", "block", *scope)
    me.repository(me.home / "web")
    agent.write("a.py")
    agent.bash("make -C ../web lint")
    assert agent.bash("git commit") == "deny"


@pytest.mark.parametrize(
    "line",
    [
        "{ echo 'import os'; echo 'print(1)'; echo x; } > src/b.py",
        "(echo 'print(1)'; echo x) >> src/b.py",
        "(echo 'print(1)'; echo x) | tee src/b.py",
        "for n in 1 2; do echo 'print(1)'; done > src/b.py",
        "echo 'print(1)' | sort | rtk tee src/b.py",
    ],
)
def test_text_that_reaches_a_file_through_a_group_is_added_text(me, agent, line):
    me.ok(*example("no-print"), "--level", "block")
    assert agent.bash(line) == "deny"
    assert agent.bash(f"echo 'print(0)'; {line.replace('print', 'log')}") == "ran"


def test_an_edit_is_known_by_its_content(me, agent):
    me.ok("rule", "add", *LINT_FIRST, "--level", "block")
    old = write(me.home / "old/b.py", "broken(")
    os.utime(old, (0, 0))
    write(me.cwd / "src/a.py", "a = 2\n")
    agent.bash("make lint")
    write(me.cwd / "src/a.py", "a = 2\n")
    assert agent.bash("git commit -a") == "ran"
    shutil.move(me.home / "old", me.cwd / "src")
    assert agent.bash("git commit -a") == "deny"
    agent.bash("make lint")
    me.git("checkout", "src/a.py")
    assert agent.bash("git commit -a") == "deny"


def test_a_file_is_read_through_a_link_a_wildcard_or_a_search(me, agent):
    me.ok(*example("no-env"))
    (me.cwd / "settings").symlink_to(write(me.cwd / ".env", "KEY=1"))
    assert agent.call("Read", file_path=str(me.cwd / "settings")) == "deny"
    assert {agent.bash(line) for line in ("cat settings", "cat .e*", "grep -rn KEY .")} == {"deny"}
    harmless = ("grep -r KEY src", "grep -rl KEY .", "grep -r --include='*.py' KEY .", "cat src/*")
    assert {agent.bash(line) for line in harmless} == {"ran"}


def test_a_key_that_is_given_twice_keeps_both_values_or_is_named(me, agent):
    write(
        me.store / "rules/two.md", '---\nlevel: "block"\ncommand: ["tf apply"]\ncommand: ["tf destroy"]\n---\nAsk me\n'
    )
    assert [agent.bash("tf apply"), agent.bash("tf destroy")] == ["deny", "deny"]
    write(me.store / "rules/two.md", "---\nlevel: block\ncommand: tf\nlevel: advise\n---\nAsk me\n")
    assert "gives `level` twice" in me.refused("doctor")


def test_a_code_example_keeps_its_lines(me, agent):
    me.ok("rule", "add", "names", "Export by name.\n\n```ts\n// good\nexport const a = 1\n```", "--level", "advise")
    assert "  // good\n  export const a = 1\n  ```" in me.context("SessionStart", "s2", source="startup")
