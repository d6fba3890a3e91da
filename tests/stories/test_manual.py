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

    setting_up, looking = blocks("README.md", "sh")
    assert "Plugin: enabled" in typed(setting_up)
    me.api.background = answer(outcome="clean")
    for _ in range(3):
        me.turn("Thanks, perfect", resume=me.turn("/learned:release-notes"))
    assert "I prefer pnpm" in str(me.api.requests)
    me.api.background = answer(lessons=[{**LINT, "quote": "perfect"}])
    shown = typed(f'export PATH="$HOME/.local/bin:$PATH"\ncd ~/project\n{looking}')
    me.api.shutdown()
    me.api.server_close()
    assert "Never force a push" in str(me.api.requests) and "compounded review accept" in shown
    assert "verified -> trusted" in shown and "nothing new to import" in shown
    typed("make uninstall")
    assert me.store.exists() and not me.plugin.exists() and not (me.home / ".local/bin/compounded").is_symlink()


def test_the_python_example_runs(me):
    with me.inside():
        exec(blocks("docs/python-api.md", "python")[0], {})
    assert me.tasks("--all") == ["Rotate the staging key"]


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, heading in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / path).exists(), (page, path)
            if heading:
                assert f"# {heading.replace('-', ' ')}\n" in (page.parent / path).read_text().lower(), (page, heading)
