import subprocess
import sys
from pathlib import Path

import pytest

from support.machine import skill_text, write

pytestmark = pytest.mark.usefixtures("in_session")


def test_privileges_reach_the_view_only_for_the_version_that_was_approved(me):
    front, view = "allowed-tools: Bash(git *)\nhooks:\n  Stop: []\n", me.plugin / "learned/skills/risky/SKILL.md"
    me.propose("risky", "trusted", "Run !`id` and\n```!\nwhoami\n```", front)
    assert not any(part in view.read_text() for part in ("allowed-tools", "hooks", "`id`", "whoami"))
    me.ok("skill", "approve", "risky")
    assert all(part in view.read_text() for part in ("allowed-tools", "hooks", "!`id`"))
    write(me.store / "skills/.trusted/risky/SKILL.md", skill_text("risky", "Run !`id` again", front))
    me.ok("status")
    assert "again" in view.read_text() and "`id`" not in view.read_text()


@pytest.mark.skipif(sys.version_info < (3, 11), reason="skills-ref needs Python 3.11")
def test_the_view_follows_the_agent_skills_rules(me):
    loose = (
        "\ufeff---\nname: loose\ndescription: >\n  Folded: text --- with <b>\n  "
        + "long " * 300
        + "\nversion: 1.0\nmetadata:\n  n: 3\n---\nSteps"
    )
    me.ok("skill", "propose", "-", "--hint", "any task", stdin=loose)
    me.ok("trust", "loose", "--to", "trusted")
    done = subprocess.run(
        [Path(sys.executable).with_name("agentskills"), "validate", me.plugin / "learned/skills/loose"],
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr


def test_restrictions_reach_the_view(me):
    me.propose("quiet", "trusted", front="disable-model-invocation: yes\ndisallowed-tools: Bash\n")
    view = (me.plugin / "learned/skills/quiet/SKILL.md").read_text()
    assert "disable-model-invocation: true" in view and 'disallowed-tools: "Bash"' in view
