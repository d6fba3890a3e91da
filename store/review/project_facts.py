"""What a model needs to know of a project to give a lesson its moment: real paths, commands and tools."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from compounded.store.rules.places import Places

from ..agents.messages import Entry
from ..core import secrets, text
from ..project import locating
from ..rules import command_patterns

_MOST = 25


def _listed(heading: str, counts: Counter[str], most: int = _MOST) -> str:
    return f"{heading}: {'; '.join(word for word, _ in counts.most_common(most))}" if counts else ""


def _kind_of_file(place: str) -> str:
    folder, name = os.path.split(place)
    ending = re.search(r"(?:[._](?:test|spec))?\.\w{1,8}$", name)
    return os.path.join(folder, f"*{ending[0]}") if folder and ending else place


def _command_names(line: str) -> Iterable[str]:
    """Each command of a line by its first plain words. Its other arguments may be private."""
    for run in command_patterns.runs(line[:2000]):
        words = re.match(r"[\w.-]+(?: [a-z][\w:-]{0,20}(?= |$)){0,3}", " ".join(run.words))
        if words and run.words[0] not in ("cd", "echo", "head", "tail", "cat", "ls", "grep"):
            yield words[0]


def of(top: str, session: Iterable[Entry] = ()) -> str:
    """The project's kinds of files by folder, and what one session has touched, run and called."""
    touched, commands, tools, places = Counter[str](), Counter[str](), dict[str, str](), Places(top)
    for call in (entry.call for entry in session if entry.call):
        if call.action in ("read", "edit"):
            touched.update(places.places_of(os.path.join(top, call.subject))[:1])
        elif call.action == "shell":
            commands.update(_command_names(call.subject))
        elif call.tool.startswith("mcp__"):
            arguments = re.sub(r'(: ?"[^"]{40})[^"]*', r"\1…", secrets.redact(call.text[:4000]))
            tools[call.tool] = f"{call.tool} {text.one_line(arguments, 300)}"
    kinds = Counter(map(_kind_of_file, locating.project_files(top, [])[:20_000]))
    parts = (
        _listed("Its files", kinds, 40),
        _listed("Files read or edited", touched),
        _listed("Commands run", commands),
        _listed("Tools called", Counter(tools.values()), 10),
    )
    return "\n".join(filter(None, parts))
