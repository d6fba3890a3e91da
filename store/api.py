"""The Python API. docs/python-api.md has examples. Every method may raise `Refusal`."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Concatenate

from .core import kinds, settings, text
from .core.caller import Caller
from .core.errors import Refusal
from .core.files import Json
from .notes import notes, recalling, recording, user
from .rules import rules
from .search import search
from .skills import skills
from .workspace import Arguments, Reader, Value, Workspace, Writer

__all__ = ["Memory", "Refusal", "with_context"]


def _kind(name: str) -> kinds.Kind:
    if name not in kinds.KINDS:
        raise Refusal(f"There is no kind of record called {name!r}.", f"use one of {', '.join(kinds.KINDS)}.")
    return kinds.KINDS[name]


def _fields(kind: kinds.Kind, fields: Mapping[str, Any], extra: tuple[str, ...] = ()) -> Json:
    allowed = dict.fromkeys((*kind.editable, *extra, "folder", *(["supersedes"] if kind.name == "decision" else [])))
    if unknown := [field for field in fields if field not in allowed]:
        raise Refusal(f"A {kind.name} has no field {unknown[0]!r} that can be set here.", f"use {', '.join(allowed)}.")
    return dict(fields)


def _listed(values: Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


class Memory:
    """One project's view of the store. It can record and propose, and has no way to grant trust.

    `project` is a folder of the project, by default the current one. `home` is the store, by default the usual one.
    Threads may share one.
    """

    def __init__(
        self, project: str | os.PathLike[str] = "", home: str | os.PathLike[str] = "", session: str = ""
    ) -> None:
        self._home, self._caller = os.fspath(home), Caller("agent", session, os.fspath(project))

    def _read(
        self,
        work: Callable[Concatenate[Reader, Arguments], Value],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        return Workspace(self._home).read(self._caller, work, *arguments, **options)

    def _write(
        self,
        work: Callable[Concatenate[Writer, Arguments], Value],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        return Workspace(self._home).write(self._caller, work, *arguments, **options).value

    def preferences(self) -> str:
        """USER.md as a session gets it."""
        return self._read(Reader.preferences).injected()

    def add_preference(self, line: str) -> str:
        """Add a line to USER.md, and return the whole."""
        return self._write(user.add_preference, line).text

    def remove_preference(self, words: str) -> str:
        """Remove the line of USER.md that holds these words, and return the whole."""
        return self._write(user.remove_preference, words).text

    def list_memory(self) -> list[Json]:
        """The plain notes of this project and of all projects, without their bodies."""
        return [{key: value for key, value in row.items() if key != "body"} for row in self._read(notes.list_plain)]

    def read_memory(self, name: str) -> Json:
        """A note, with its text under `body`."""
        return self._read(notes.find_plain, name)

    def write_memory(
        self,
        name: str,
        body: str,
        description: str = "",
        type: str = "",
        examples: Sequence[str] = (),
        files: Sequence[str] = (),
        everywhere: bool = False,
    ) -> Json:
        """Create or replace a note. `examples` are prompts that it should answer, and it cites `files`."""
        if not self._read(settings.current_settings).memory_auto:
            raise Refusal("memory.auto is off, so agents do not write notes.", "the person can switch it on.")
        given = {"description": description, "type": type, "examples": _listed(examples)}
        return self._write(notes.write_plain, name, body, given, "global" if everywhere else "", tuple(_listed(files)))

    def search_memory(self, query: str, limit: int = 20) -> list[Json]:
        """Notes, tasks and skills that contain the words, best first, and then rules."""
        rows = [found.row for found in self._read(recalling.find, query, search.EVERY_KIND, False, limit)]
        return [*rows, *self._read(recalling.standing, query, ["rule"])][: limit if limit > 0 else None]

    def recall(self, prompt: str, limit: int = 5, gate: bool = True) -> list[Json]:
        """What is relevant to a prompt, which is often nothing. Without the gate, the nearest memories regardless."""
        return [found.row for found in self._read(recalling.recall, prompt, gate, limit)]

    def add_record(self, kind: str, fields: Mapping[str, Any], scope: str = "") -> Json:
        """Save a decision, pattern, task, knowledge or summary. `scope` is `branch`, `project` or the kind's own."""
        table = _kind(kind)
        if kind == "session" or scope not in ("", "branch", "project"):
            raise Refusal("Sessions record themselves, and a scope is `branch` or `project`.", "choose another.")
        given = _fields(table, fields, table.identity)
        return self._write(recording.add, table, given, scope)

    def update_record(self, kind: str, id: str, fields: Mapping[str, Any]) -> Json:
        """Change some fields of a record, found by the start of its id."""
        return self._write(recording.update, _kind(kind), id, _fields(_kind(kind), fields))

    def delete_record(self, kind: str, id: str) -> Json:
        """Delete a record, or with the kind `note` a note by its name. History keeps it."""
        if kinds.named(kind) == "topic":
            return self._write(notes.delete_plain, [id], "")[0]
        return self._write(recording.delete, _kind(kind), [id])[0]

    def get_record(self, kind: str, id: str) -> Json:
        """One record, found by the start of its id."""
        return self._read(recording.get, _kind(kind), id)

    def list_records(self, kind: str, closed_too: bool = False, all_branches: bool = False) -> list[Json]:
        """The records of a kind that are visible on this branch, most urgent and newest first."""
        return self._read(recording.listing, _kind(kind), closed_too, all_branches)

    def list_rules(self) -> list[Json]:
        """The rules of this project and of all projects, each with its text, trigger and record."""
        return self._read(rules.listing)

    def propose_skill(self, skill_md: str, hint: str, is_native: Callable[[str], bool] = lambda _: False) -> Json:
        """Propose the text of a SKILL.md. `hint` describes a later task that would test it."""
        return self._write(skills.propose, text.encode(skill_md), hint, is_native=is_native).as_json()

    def add_to_messages(self, messages: Iterable[Mapping[str, Any]]) -> list[Json]:
        """A copy of an Anthropic message list, with what the person's last words recall and it does not yet hold."""
        merged = with_context(messages, "")
        said = [
            block["text"]
            for message in merged
            if message["role"] == "user"
            for block in message["content"]
            if _is_text(block)
        ]
        prompt = next((words for words in reversed(said) if not words.startswith("<compounded-")), "")
        sent = "\n".join(words for words in said if words.startswith("<compounded-"))
        return with_context(merged, self._read(recalling.beside, prompt, sent))


def _is_text(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "text"


def with_context(messages: Iterable[Mapping[str, Any]], context: str) -> list[Json]:
    """A copy of the messages in which neighbours of one role are joined and the last user message ends with `context`.

    Tool results stay first in their message, where the API requires them.
    """
    merged: list[Json] = []
    for message in copy.deepcopy([dict(message) for message in messages]):
        content = message["content"]
        blocks = ([{"type": "text", "text": content}] if content else []) if isinstance(content, str) else list(content)
        if not blocks:
            continue
        if merged and merged[-1]["role"] == message["role"]:
            merged[-1]["content"] += blocks
        else:
            merged.append({**message, "content": blocks})
    users = [message for message in merged if message["role"] == "user"]
    for message in users:
        message["content"].sort(key=lambda block: not (isinstance(block, dict) and block.get("type") == "tool_result"))
    if context and users:
        users[-1]["content"].append({"type": "text", "text": context})
    return merged
