import pytest

from support.machine import write
from support.sessions import START


@pytest.mark.parametrize(
    ("claude_md", "injected"), [(None, False), ("other", True), ("See @AGENTS.md.", False), ("PROJECT RULE", False)]
)
def test_instructions_are_injected_only_where_the_host_has_not_loaded_them(me, claude_md, injected):
    write(me.cwd / "AGENTS.md", "PROJECT RULE")
    write(me.cwd / "RULES.md", "OTHER FILE")
    write(me.config / "AGENTS.md", "USER RULE")
    if claude_md:
        write(me.cwd / "CLAUDE.md", claude_md)
    context = me.context("SessionStart", **START)
    assert ("PROJECT RULE" in context) == injected
    assert "USER RULE" in context
    assert "OTHER FILE" in me.context("SessionStart", env={"COMPOUNDED_INSTRUCTION_FILE": "RULES.md"}, **START)
