import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compounded.store.rules import shell


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("a 'b; c' \"d $x\" e\\ f # g; h", [["a", "b; c", "d $x", "e f"]]),
        ("a && (b | c) ; d &\ne", [["a"], ["b"], ["c"], ["d"], ["e"]]),
        ('a "$(b "c)")" `d`', [["b", "c)"], ["d"], ["a", '$(b "c)")', "`d`"]]),
        ("a <<'E' | b\nc\nE\nd", [["a"], ["b"], ["d"]]),
        ("a <<-E\n$(b)\n\tE\nc", [["a"], ["b"], ["c"]]),
        ("a 2>&1 >x <(b) c#d", [["b"], ["a", "<(b)", "c#d"]]),
        ("a \\\n b 'open", [["a", "b", "open"]]),
    ],
)
def test_simple_commands(line, commands):
    assert [command.words for command in shell.read(line).commands] == commands


def test_deep_nesting_ends():
    assert ["a"] in [command.words for command in shell.read("$(" * 5000 + "a").commands]


@given(st.lists(st.sampled_from([*"'\"\\ \n#;$a*=", "''", '""', "b c", "\\\n"]), max_size=8).map("".join))
def test_a_literal_line_has_the_words_that_bash_gives_it(words):
    line = shell.read(f"show {words} end")
    if line.literal and len(line.commands) == 1:
        script = f"show() {{ printf '%s\\0' show \"$@\"; }}\nshow {words} end"
        printed = subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout
        assert printed.split("\0")[:-1] == line.commands[0].words
