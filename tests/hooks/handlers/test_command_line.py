import shlex
from unittest import mock

import click
from hypothesis import given, settings
from hypothesis import strategies as st

from compounded.cli import kit, main
from compounded.hooks.handlers import command_line, command_rules


def test_the_table_of_commands_is_the_command_lines_own():
    found = {name: main.root.get_command(None, name) for name in main.MODULES}
    groups = {name: set(one.commands) for name, one in found.items() if isinstance(one, click.Group)}
    assert groups == {name: set(verbs) for name, verbs in command_line.GROUPS.items()}
    assert found.keys() - groups.keys() == set(command_line.PLAIN)
    for name in command_rules.APPROVED | command_rules.PERMITTED:
        assert command_line.read(name.split()).exists, name


def test_help_never_runs_its_topic(me):
    me.propose("demo", "verified")
    assert "Move a skill" in me.ok("help", "--", "trust", "demo", "--to", "autonomous", "--reason")
    assert me.skill("demo")["tier"] == "verified"


ASIDES = ["--", "-h", "--help", "-o", "json", "-qo", "--json", "--reason", "-v", "-q", "-1", "-", "list", "help", "-qy"]


FORBIDDEN = ["trust x --to autonomous", "pin x", "undo", "skill use x", "decision delete x", "user add x -f", "backup"]


@settings(max_examples=1500)
@given(st.sampled_from(FORBIDDEN), st.lists(st.tuples(st.integers(0, 6), st.sampled_from(ASIDES)), max_size=4))
def test_whatever_the_guard_allows_runs_only_an_approved_command(command, asides):
    arguments, ran = command.split(), []
    for at, word in asides:
        arguments.insert(at, word)
    if command_rules.judge(shlex.join(["compounded", *arguments]), lambda path: False).decision != "allow":
        return

    def invoke(self, context):
        ran.append((" ".join(context.command_path.split()[1:]), context.obj.force or context.obj.yes))
        return self.callback(context.obj, **context.params) if self.name == "help" else None

    with mock.patch.object(kit.Command, "invoke", invoke):
        main.run(arguments)
    assert all(name in command_rules.APPROVED and not overrides for name, overrides in ran), arguments
