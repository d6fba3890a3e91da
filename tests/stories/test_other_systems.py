"""Systems that the tests do not run on, imitated by what differs there."""

import fcntl
import os
import shutil
import subprocess
import sys
import unicodedata

import pytest

from compounded.store.core import files
from support.machine import ROOT, TOOLS, write


def decision(me, tool, **arguments):
    reply = me.spawn_hook("PreToolUse", me.payload("PreToolUse", tool_name=tool, tool_input=arguments))
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.mark.parametrize(
    ("imitation", "advice"), [("sys.platform = 'win32'", "WSL"), ("sys.version_info = (3, 9, 18)", "Python 3.10")]
)
def test_an_unsupported_system_gets_one_sentence(me, imitation, advice):
    program = f"import sys; {imitation}; sys.modules['fcntl'] = None; import compounded.cli.main"
    done = subprocess.run([sys.executable, "-c", program], env=me.env, capture_output=True, text=True)
    assert done.returncode == 1
    assert advice in done.stderr
    assert done.stderr.count("\n") == 1


def test_make_install_goes_on_without_an_extra_that_has_no_wheel(me, wheels, require):
    source = me.home / "source"
    ignored = shutil.ignore_patterns(".*", "build", "tests", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, source, ignore=ignored)
    command = [
        require(TOOLS["make"], "make is missing"),
        "install",
        f"PYTHON={sys._base_executable}",
        "EXTRAS=semantic",
    ]
    offline = {**me.env, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels}
    done = subprocess.run(command, cwd=source, env=offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "without the optional semantic extra" in done.stdout
    assert "The store is in" in done.stdout


def test_the_guard_is_not_passed_by_another_case_or_form_of_accents(machines):
    me = machines("josé")
    me.ok("install")
    for spelling in (str(me.store).replace("compounded", "Compounded"), unicodedata.normalize("NFD", str(me.store))):
        assert decision(me, "Write", file_path=f"{spelling}/USER.md", content="x") == "deny"
        assert decision(me, "Bash", command=f"echo x > {spelling}/USER.md") == "deny"
    assert decision(me, "Bash", command="Compounded purge notes") == "deny"


@pytest.mark.parametrize(("platform", "is_held"), [("darwin", True), ("linux", False)])
def test_a_rules_glob_ignores_case_only_on_macos(hooked, monkeypatch, platform, is_held):
    hooked.ok("rule", "add", "generated", "Leave it", "--edit", "gen/**", "--level", "block")
    monkeypatch.setattr(sys, "platform", platform)
    reply = hooked.hook("PreToolUse", tool_name="Write", tool_input={"file_path": f"{hooked.cwd}/Gen/a", "content": ""})
    assert bool(reply) == is_held


def test_folders_that_differ_in_case_are_one_only_if_the_disk_says_so(scratch, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    write(scratch / "app/a.py", "")
    assert files.path_from(str(scratch / "app"), str(scratch / "App/src/a.py")) == "src/a.py"
    write(scratch / "App/a.py", "")
    assert not files.is_inside(str(scratch / "App/a.py"), str(scratch / "app"))


def test_the_journal_gets_a_full_sync_where_there_is_one(me, monkeypatch):
    me.ok("user", "add", "first")
    synced = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda number, _: synced.append(os.readlink(f"/proc/self/fd/{number}")))
    me.ok("user", "add", "second")
    assert str(me.store / ".git/compounded") in synced


def test_the_wheel_holds_every_file_of_the_source(me, wheel_python):
    (installed,) = wheel_python.parent.parent.glob("lib/*/site-packages/compounded")
    tracked = me.git("-c", "safe.directory=*", "ls-files", "cli", "hooks", "schemas", "store", cwd=ROOT).splitlines()
    assert len(tracked) > 300
    assert [path for path in tracked if not (installed / path).exists()] == []
