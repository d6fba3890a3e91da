import json
import shutil
import subprocess
import sys

import pytest

from support.machine import ROOT, write
from support.rules import example


@pytest.fixture
def project(me):
    me.repository()
    write(me.cwd / "src/a.py", "print(0)\nx = 1\n")
    me.git("add", ".")
    me.git("commit", "-m", "Begin")
    for name in ("no-print", "no-plan", "test-too", "lint-first"):
        me.ok(*example(name))
    return me


def breaches(me, *flags):
    result = me.run("check", "--json", *flags)
    found = [(load["rule"], load["file"], load["line"]) for load in json.loads(result.out)]
    assert result.code == bool(found)
    return found


def test_each_breach_has_its_file_and_line_and_old_lines_do_not_count(project):
    me = project
    assert breaches(me, "--staged") == []
    write(me.cwd / "src/a.py", "print(0)\nx = 1\n++ b/trap\nprint(2)\n")
    write(me.cwd / 'src/é "b".py', "y = 1\r\nprint(y)\r\n")
    write(me.cwd / "PLAN.md", "Steps")
    assert breaches(me, "--staged") == []
    me.git("add", ".")
    expected = [
        ("no-plan", "PLAN.md", 1),
        ("test-too", "src/a.py", 3),
        ("no-print", "src/a.py", 4),
        ("no-print", 'src/é "b".py', 2),
    ]
    assert breaches(me, "--staged") == expected
    shown = me.run("check").out
    assert "src/a.py:4: no-print: Use the logger" in shown
    assert "1 skipped" in shown
    me.git("checkout", "-b", "work")
    me.git("commit", "-m", "Work")
    assert breaches(me, "--base", "main") == expected
    assert breaches(me, "--staged") == []


def test_a_moved_file_adds_nothing_and_a_test_meets_its_rule(project):
    project.git("mv", "src/a.py", "src/b.py")
    write(project.cwd / "tests/test_b.py", "x")
    project.git("add", ".")
    assert breaches(project) == []


def test_a_base_that_is_not_there_is_refused(project):
    assert "fetch-depth" in project.refused("check", "--base", "origin/none")
    assert "not in a git repository" in project.refused("check", cwd=project.home)


def test_the_real_pre_commit_installs_the_hook_and_refuses_a_breach(project, wheels):
    me, source = project, project.home / "source"
    for name in me.git("-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if not name.startswith(("tests/", ".ci/")) and (ROOT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    for words in (("init",), ("add", "."), ("commit", "-m", "A release")):
        me.git(*words, cwd=source)
    hook = {"repo": str(source), "rev": me.git("rev-parse", "HEAD", cwd=source), "hooks": [{"id": "compounded-check"}]}
    me.commit(".pre-commit-config.yaml", json.dumps({"repos": [hook]}))
    me.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels}
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=me.cwd, env=me.env, check=True)
    write(me.cwd / "src/a.py", "print(1)\n")
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-am", "Print"]
    done = subprocess.run(command, cwd=me.cwd, env=me.env, capture_output=True, text=True)
    assert done.returncode == 1, done
    assert "src/a.py:1: no-print" in done.stderr, done
    me.git("checkout", "src")
    me.commit("notes.txt")
