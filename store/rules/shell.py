"""Reading a shell command line into its simple commands, without running or expanding anything.

It is written out here because a hook cannot afford to import a full parser. It never refuses: what is left open, such
as a quote, runs to the end of the line.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

NESTED = "nested"
_DEEPEST = 16
_SHELLS = ("sh", "bash", "zsh", "dash", "eval")
_BLANKS = re.compile(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"(?P<redirect>\d*(?:<<<|<<-?|[<>]&|>[>|]?(?!\()|<>?(?!\())|&>>?)|&&|\|[|&]?|;;?|[&()\n]")
_PLAIN = re.compile(r"""[^ \t\r\n;&|()<>'"\\$`]+""")
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_ANSI_QUOTED = re.compile(r"(?s)\$'((?:[^'\\]|\\.)*)'?")
_BACKQUOTED = re.compile(r"(?s)`((?:[^`\\]|\\.)*)`?")


class Redirection(NamedTuple):
    operator: str
    target: str  # A file, a descriptor, or the text of a here-document.

    @property
    def writes(self) -> bool:
        return ">" in self.operator and not (self.operator.endswith("&") and self.target.strip("-0123456789") == "")


class Command(NamedTuple):
    words: list[str]  # Without their quotes. Assignments and keywords such as `then` are words too.
    redirections: list[Redirection]


class Line(NamedTuple):
    commands: list[Command]  # Those in substitutions too, before the one that holds them.
    literal: bool  # The shell will use every word as it stands here, and it has no operator but redirections.
    endings: list[str]  # The operator after each command, or NESTED for one in a substitution.
    subshells: list[tuple[int, ...]]  # For each command, where each subshell that it stands in begins.


class _Reader:
    def __init__(self, source: str, depth: int = 0) -> None:
        self.source, self.at, self.depth = source, 0, depth
        self.commands: list[Command] = []
        self.endings: list[str] = []
        self.subshells: list[tuple[int, ...]] = []
        self._inside: tuple[int, ...] = ()
        self.literal = True
        self._heredocs: list[tuple[Command, int, bool]] = []  # Whose, which of its redirections, and whether quoted.

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.source, self.at):
            self.at = match.end()
        return match

    def _ahead(self, start: str | tuple[str, ...]) -> bool:
        return self.source.startswith(start, self.at)

    def _nested(self, source: str, read: Callable[["_Reader"], object]) -> None:
        if self.depth < _DEEPEST:
            read(inner := _Reader(source, self.depth + 1))
            self.commands += inner.commands
            self.endings += inner.endings
            self.subshells += [(*self._inside, self.at, *subshell) for subshell in inner.subshells]
            self.literal &= inner.literal

    def _expansion(self) -> str:
        """Read past what a dollar sign, a backquote or a process substitution begins, and give it as it was written."""
        start, self.literal = self.at, False
        if self._ahead(("$(", "<(", ">(")) and self.depth < _DEEPEST:
            self.at, self.depth = self.at + 2, self.depth + 1
            outside, self._inside = self._inside, (*self._inside, self.at)
            self.script(enclosed=True)
            self._inside, self.depth = outside, self.depth - 1
        elif match := self._take(_BACKQUOTED):
            self._nested(re.sub(r"\\([`$\\])", r"\1", match[1]), _Reader.script)
        else:
            self.at += 1
        return self.source[start : self.at]

    def _escaped(self, special: str = "") -> str:
        """Read what a backslash escapes. Where only `special` letters can be escaped, it stays before any other."""
        letter, self.at = self.source[self.at + 1 : self.at + 2], self.at + 2
        return "" if letter == "\n" else letter if not special or letter in special else f"\\{letter}"

    def _double_quoted(self, closing: str = '"') -> str:
        parts = []
        while self.at < len(self.source):
            if match := self._take(_IN_QUOTES):
                parts.append(match[0])
            elif self._ahead('"'):
                self.at += 1
                if closing:
                    return "".join(parts)
            else:
                parts.append(self._escaped('"\\$`') if self._ahead("\\") else self._expansion())
        self.literal &= not closing
        return "".join(parts)

    def _single_quoted(self) -> str:
        start, end = self.at + 1, self.source.find("'", self.at + 1)
        self.literal &= end >= 0
        self.at = end + 1 if end >= 0 else len(self.source)
        return self.source[start : end if end >= 0 else None]

    def _part_of_word(self) -> str | None:
        if match := self._take(_PLAIN):
            self.literal &= not any(letter in match[0] for letter in "*?[{")
            return match[0]
        if self._ahead("'"):
            return self._single_quoted()
        if self._ahead('"'):
            self.at += 1
            return self._double_quoted()
        if self._ahead("$'") and (match := self._take(_ANSI_QUOTED)):
            self.literal = False
            return match[1]
        if self._ahead(("$", "`", "<(", ">(")):
            return self._expansion()
        return self._escaped() if self._ahead("\\") else None

    def _word(self) -> str:
        return "".join(iter(self._part_of_word, None))

    def _redirection(self, command: Command, operator: str) -> None:
        self._take(_BLANKS)
        start, target = self.at, self._word()
        if operator.endswith(("<<", "<<-")) and not operator.endswith("<<<"):
            self._heredocs.append((command, len(command.redirections), target != self.source[start : self.at]))
        command.redirections.append(Redirection(operator, target))

    def _read_heredocs(self) -> None:
        for command, number, quoted in self._heredocs:
            operator, delimiter = command.redirections[number]
            indent = r"\t*" if operator.endswith("-") else ""
            end = re.compile(rf"(?m)^{indent}{re.escape(delimiter)}$").search(self.source, self.at)
            body = self.source[self.at : end.start() if end else None]
            self.at = end.end() + 1 if end else len(self.source)
            command.redirections[number] = Redirection(operator, body)
            if not quoted:
                self._nested(body, lambda inner: inner._double_quoted(closing=""))
        self._heredocs.clear()

    def _simple_command(self) -> str:
        """Read one, and give the operator that ends it, or "" at the end of the source."""
        command, ending = Command([], []), ""
        while not ending and self._take(_BLANKS) and self.at < len(self.source):
            if not (operator := self._take(_OPERATOR)):
                command.words.append(self._word())
            elif operator["redirect"]:
                self._redirection(command, operator[0])
            else:
                ending = operator[0]
        if any(command):
            self.commands.append(command)
            self.endings.append(NESTED if self.depth else ending)
            self.subshells.append(self._inside)
        elif ending and not self.depth and self.endings[-1:] == [")"]:
            self.endings[-1] = ending
        return ending

    def script(self, enclosed: bool = False) -> None:
        opened = 0
        while ending := self._simple_command():
            if ending == "\n":
                self._read_heredocs()
                continue
            self.literal = False
            opened += {"(": 1, ")": -1}.get(ending, 0)
            if ending == "(" and opened <= _DEEPEST:
                self._inside = (*self._inside, self.at)
            elif ending == ")" and 0 <= opened < _DEEPEST:
                self._inside = self._inside[:-1]
            if enclosed and opened < 0:
                return


def is_shell(word: str) -> bool:
    return word.rpartition("/")[2] in _SHELLS


def scripts(command: Command) -> list[str]:
    """What a command hands to another shell."""
    if not any(map(is_shell, command.words[:3])):
        return []
    fed = [redirection.target for redirection in command.redirections if "<<" in redirection.operator]
    return [" ".join(command.words[1:]), *fed] if command.words[0] == "eval" else [*command.words[1:], *fed]


def read(source: str) -> Line:
    reader = _Reader(source)
    reader.script()
    return Line(reader.commands, reader.literal, reader.endings, reader.subshells)
