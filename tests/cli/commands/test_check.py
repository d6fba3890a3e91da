import json
import random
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
        me.ok("rule", "level", name, "block")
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


def stage(me, path, content):
    write(me.cwd / path, content)
    me.git("add", "-A")


def lines_that_print(me, *flags, **env):
    found = json.loads(me.run("check", "--json", *flags, **env).out)
    return [(row["file"], row["line"]) for row in found if row["rule"] == "no-print"]


SETTINGS = [
    *("color.ui always", "color.diff always", "diff.noprefix true", "diff.mnemonicPrefix true", "diff.renames copies"),
    *("diff.external false", "diff.context 9", "diff.algorithm patience", "diff.suppressBlankEmpty true"),
    *("core.quotePath true", "core.bigFileThreshold 1", "diff.odd.binary true", "diff.odd.textconv true"),
    *("diff.orderFile missing", "diff.relative true", "diff.renameLimit 1", "diff.interHunkContext 9"),
]
ATTRIBUTES = ["-diff", "binary", "diff=odd", "text=auto", "linguist-generated"]


@pytest.mark.parametrize("seed", range(6))
def test_no_setting_or_attribute_of_git_changes_the_answer(project, seed):
    chance = random.Random(seed)
    stage(project, "src/a.py", "print(0)\n\nx = 1\n\nprint(2)\n")
    stage(project, "src/é.py", "print(3)\n")
    stage(project, ".gitattributes", f"*.py {ATTRIBUTES[seed % len(ATTRIBUTES)]}\n")
    for setting in chance.sample(SETTINGS, 10):
        project.git("config", *setting.split())
    assert lines_that_print(project) == [("src/a.py", 5), ("src/é.py", 1)]


def test_a_file_that_is_moved_under_a_rule_is_read_whole(project):
    stage(project, "tool.txt", "print(1)\n")
    project.git("commit", "-m", "A tool")
    project.git("mv", "tool.txt", "src/tool.py")
    assert lines_that_print(project) == [("src/tool.py", 1)]


def test_only_a_merges_own_lines_count(project):
    project.git("branch", "work")
    stage(project, "src/old.py", "print(1)\n")
    project.git("commit", "-m", "An accepted exception")
    project.git("checkout", "work")
    project.git("merge", "--no-ff", "--no-commit", "main")
    assert lines_that_print(project) == []
    stage(project, "src/old.py", "print(1)\nprint(2)\n")
    assert lines_that_print(project) == [("src/old.py", 2)]


def test_an_excused_or_waived_line_excuses_only_itself(project):
    project.ok("rule", "edit", "no-print", "--unless", "noqa")
    waiver = "# compounded: allow no-print"
    lines = ["print(1) # noqa", "print(2)", f"print(3) {waiver}: a banner", "print(4)", f"{waiver}: early", "print(6)"]
    stage(project, "src/b.py", "\n".join([*lines, f"print(7) {waiver}"]))
    assert [line for _, line in lines_that_print(project)] == [2, 4, 7]


def test_a_reminder_warns_and_does_not_fail(project):
    project.ok("rule", "level", "no-plan", "remind")
    stage(project, "PLAN.md", "Steps")
    assert "PLAN.md:1: no-plan" in project.ok("check")


def test_pre_commits_range_and_all_files_are_judged(project):
    stage(project, "src/b.py", "print(1)\n")
    project.git("commit", "-m", "Print")
    assert lines_that_print(project, PRE_COMMIT_FROM_REF="HEAD~", PRE_COMMIT_TO_REF="HEAD") == [("src/b.py", 1)]
    assert lines_that_print(project, PRE_COMMIT="1") == [("src/a.py", 1), ("src/b.py", 1)]


def test_the_teams_committed_rules_need_no_yes_and_a_broken_one_fails(me):
    me.repository()
    stage(me, ".compounded/rules/no-print.md", "---\nlevel: block\nedit: '*.py'\nadds: print\n---\nLog it\n")
    me.git("commit", "-m", "A rule")
    stage(me, "a.py", "print(1)\n")
    assert lines_that_print(me) == [("a.py", 1)]
    stage(me, ".compounded/rules/web/deep.md", "Nobody reads this")
    assert "rules/web" in me.run("check").out
    me.git("commit", "-m", "A rule in a subfolder")
    assert "nothing was checked" in me.refused("check")
    assert "--base is empty" in me.refused("check", "--base", "")


def test_it_says_when_there_was_nothing_to_check(project):
    write(project.cwd / "src/a.py", "print(1)\n")
    assert "Nothing is staged" in project.run("check").err


def test_a_branchs_new_file_is_read_before_git_tracks_it(project):
    write(project.cwd / "src/new.py", "print(1)\n")
    write(project.cwd / "PLAN.md", "Steps")
    assert breaches(project, "--base", "main") == [("no-print", "src/new.py", 1)]


def test_other_line_ends_make_no_line_new(project):
    stage(project, "src/a.py", "print(0)\r\nx = 1\r\n")
    assert [breach for breach in breaches(project) if breach[0] == "no-print"] == []
