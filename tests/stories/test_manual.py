"""The manual's own examples, as they are written."""

import re
import shutil
import subprocess
import sys

from support.client import CLIENT, Host
from support.machine import ROOT, TOOLS
from support.mock_api import answer
from support.model import LINT


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())


def test_the_readme_takes_a_new_user_through_the_story(scratch, wheels, require):
    require(CLIENT.exists(), "Claude Code is not installed in .tools: it needs npm")
    me = Host(scratch / "Jane O'Doe", scratch / "Jane O'Doe/.local/bin/python")
    ignored = shutil.ignore_patterns(".*", "build", "tests", "*.egg-info", "__pycache__")
    clone = shutil.copytree(ROOT, me.home / "clone", ignore=ignored)
    (me.home / ".test-tools/make").symlink_to(TOOLS["make"])
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "EXTRAS": "", "PYTHON": sys.executable}

    def typed(script):
        done = subprocess.run(["bash", "-ec", script], cwd=clone, env=me.env | offline, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def in_the_project(script):
        return typed(f'export PATH="$HOME/.local/bin:$PATH"\ncd ~/project\n{script}')

    setting_up, getting_ahead = blocks("README.md", "sh")
    assert "active from your next Claude Code session" in typed(setting_up)
    me.repository()
    (me.home / "project/docs").symlink_to(clone / "docs")
    in_the_project(blocks("docs/skills.md", "sh")[0])
    me.api.background = answer(outcome="clean")
    for _ in range(3):
        me.turn("Thanks, perfect for staging", resume=me.turn("/learned:release-notes"))
    me.api.background = answer(lessons=[{**LINT, "quote": "perfect"}])
    shown = in_the_project(getting_ahead)
    me.turn("When is staging reset?")
    me.api.shutdown()
    me.api.server_close()
    assert all(words in str(me.api.requests[-1]) for words in ("Never force a push", "every night at two"))
    assert all(words in shown for words in ("compounded review accept", "perfect for staging", "trusted"))
    assert (me.home / "project/.compounded/rules/no-force.md").exists()
    typed("make uninstall")
    assert me.store.exists()
    assert not me.plugin.exists()
    assert not (me.home / ".local/bin/compounded").is_symlink()


def test_the_python_example_runs(me):
    with me.inside():
        exec(blocks("docs/python-api.md", "python")[0], {})
    assert me.tasks("--all") == ["Rotate the staging key"]


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, heading in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / path).exists(), (page, path)
            if heading:
                content = (page.parent / path).read_text().lower().replace("?", "")
                assert f"# {heading.replace('-', ' ')}\n" in content, (page, heading)
