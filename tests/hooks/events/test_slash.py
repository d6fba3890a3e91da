import pytest

from support.uses import load, record

pytestmark = pytest.mark.usefixtures("in_session")


def test_slash_commands_run_in_the_hook(me):
    def slash(name, arguments=""):
        return me.hook("UserPromptExpansion", command_name=f"compounded:{name}", command_args=arguments)["stopReason"]

    assert "No skill has run" in slash("correct")
    assert "Memory layers" in slash("memory")
    assert "trusted -> verified" in slash("correct", "notes")
    assert "Wrote" in slash("export", "it's;$(x).bundle")
    assert (me.cwd / "it's;$(x).bundle").exists()
    assert me.json("log")[0]["actor"] == "user"


@pytest.mark.parametrize(
    "arguments", ["deploy --dry-run", "--dry-run", "delpoy was wrong", "notes were lost", "unknown"]
)
def test_a_dry_run_or_a_mistyped_name_corrects_nothing(me, arguments):
    load(me, "deploy")
    me.hook("UserPromptExpansion", command_name="compounded:correct", command_args=arguments)
    assert record(me) == record(me, "notes") == (0, 0)
