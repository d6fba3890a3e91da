import shlex
from unittest import mock

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compounded.cli import kit, main
from compounded.hooks import commands
from compounded.hooks.events import command_rules


def test_the_table_of_commands_is_the_command_lines_own():
    spellings = []
    for name in commands.COMMANDS:
        command = main.root.get_command(None, name)
        spellings += [f"{name} {verb}" for verb in command.commands] if isinstance(command, click.Group) else [name]
    assert sorted(spellings) == sorted(commands.ACCESS)
    assert commands.SLASH.keys() <= {*spellings, *commands.COMMANDS}


@pytest.mark.parametrize(
    "typed",
    [
        *("note remove staging", "note delte the staging note", "note zap staging", "note Delete staging"),
        *("note share staging and more", "decision ls", "pattern done x", "decision supersede abc"),
    ],
)
def test_a_mistyped_verb_is_saved_as_nothing(me, typed):
    me.ok("note", "Staging is reset", "--name", "staging")
    assert "There is no command" in me.run(*typed.split()).err
    assert [row["id"] for row in me.json("note", "list")] == ["staging"]


def test_a_sentence_without_quotes_is_a_note(me):
    assert me.json("note", "Staging", "is", "reset", "nightly")["text"] == "Staging is reset nightly"


def test_help_never_runs_its_topic(me):
    me.propose("demo", "verified")
    assert "Move a skill" in me.ok("help", "--", "skill", "trust", "demo", "--to", "autonomous", "--reason")
    assert me.skill("demo")["tier"] == "verified"


ASIDES = ["--", "-h", "--help", "-o", "json", "-qo", "--json", "--reason", "-v", "-q", "-1", "-", "list", "help", "-qy"]


FORBIDDEN = [
    "skill trust x --to autonomous",
    "skill pin x",
    "undo",
    "skill use x",
    "decision delete x",
    "user add x -f",
    "backup",
]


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
    assert all(name in commands.having(commands.READS, commands.SAVES) and not overrides for name, overrides in ran), (
        arguments
    )
