"""The Python API. docs/python-api.md has examples. Every method may raise `Refusal`."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from compounded.store.base import text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.checkout.state import CheckoutState
from compounded.store.index import queries, vectors
from compounded.store.memory import records, topics, user
from compounded.store.model import kinds
from compounded.store.recall import notes, search
from compounded.store.repo import config
from compounded.store.repo.store import Store
from compounded.store.repo.trees import Blob
from compounded.store.service import access, viewing
from compounded.store.skills import catalog, folders, proposals

__all__ = ["Memory", "Refusal", "with_context"]
_BUDGET = 7000


def _kind(name: str) -> kinds.Kind:
    if name not in kinds.KINDS:
        raise Refusal(f"There is no kind of record called {name!r}.", f"use one of {', '.join(kinds.KINDS)}.")
    return kinds.KINDS[name]


def _fields(kind: kinds.Kind, fields: Mapping[str, Any], extra: tuple[str, ...] = ()) -> Json:
    allowed = dict.fromkeys((*kind.editable, *extra))
    if unknown := [field for field in fields if field not in allowed]:
        raise Refusal(f"A {kind.name} has no field {unknown[0]!r} that can be set here.", f"use {', '.join(allowed)}.")
    return dict(fields)


def _listed(values: Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


class Memory:
    """One project's view of the store. It can record and propose, and has no way to grant trust.

    `project` is a folder of the project, by default the current one. `home` is the store, by default the usual one.
    """

    def __init__(
        self, project: str | os.PathLike[str] = "", home: str | os.PathLike[str] = "", session: str = ""
    ) -> None:
        self._project, self._home, self._session = os.fspath(project), os.fspath(home), session

    def _store(self) -> Store:
        return Store(self._home, "agent", self._session)

    def preferences(self) -> str:
        """USER.md as a session gets it."""
        return user.read(self._store()).injected()

    def add_preference(self, line: str) -> str:
        """Add a line to USER.md, and return the whole."""
        return user.add(self._store(), line).text

    def list_memory(self) -> list[Json]:
        """The topic files of this project and of all projects, without their bodies."""
        with viewing.opened(self._store(), self._project) as (db, here):
            return [{key: value for key, value in row.items() if key != "body"} for row in topics.listing(db, here)]

    def read_memory(self, name: str) -> Json:
        """A topic file, with its text under `body`."""
        with viewing.opened(self._store(), self._project) as (db, here):
            return topics.find(db, here, name)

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
        """Create or replace a topic file. `examples` are prompts that it should answer, and it cites `files`."""
        store = self._store()
        if not config.load(store).memory_auto:
            raise Refusal("memory.auto is off, so agents do not write topics.", "the person can switch it on.")
        with records.writing(store, self._project) as writer:
            given = {"description": description, "type": type, "examples": _listed(examples)}
            return topics.write(writer, name, body, given, everywhere, tuple(_listed(files)))

    def search_memory(self, query: str, limit: int = 20) -> list[Json]:
        """Topics, records and skills that contain the words, best first."""
        with viewing.opened(self._store(), self._project) as (db, here):
            return [search.row(here, hit) for hit in search.search(db, here, query, search.EVERY_KIND, False, limit)]

    def _recall(self, prompt: str, limit: int, gate: bool) -> tuple[CheckoutState, list[search.Hit]]:
        store = self._store()
        semantic = config.load(store).recall_semantic
        with viewing.opened(store, self._project, semantic) as (db, here), vectors.opened(store, semantic) as embedder:
            return here, search.recall(db, here, prompt, embedder, gate, limit)

    def recall(self, prompt: str, limit: int = 5, gate: bool = True) -> list[Json]:
        """What is relevant to a prompt, which is often nothing. Without the gate, the nearest memories regardless."""
        here, hits = self._recall(prompt, limit, gate)
        return [search.row(here, hit) for hit in hits]

    def add_record(self, kind: str, fields: Mapping[str, Any], scope: str = "") -> Json:
        """Save a decision, pattern, task, knowledge or summary. `scope` is `branch`, `project` or the kind's own."""
        table = _kind(kind)
        if kind == "session" or scope not in ("", "branch", "project"):
            raise Refusal("Sessions record themselves, and a scope is `branch` or `project`.", "choose another.")
        given = _fields(table, fields, (*table.identity, *["supersedes"] * (kind == "decision")))
        with records.writing(self._store(), self._project) as writer:
            return records.add(writer, table, given, scope)

    def update_record(self, kind: str, id: str, fields: Mapping[str, Any]) -> Json:
        """Change some fields of a record, found by the start of its id."""
        with records.writing(self._store(), self._project) as writer:
            return records.update(writer, _kind(kind), id, _fields(_kind(kind), fields))

    def get_record(self, kind: str, id: str) -> Json:
        """One record, found by the start of its id."""
        with viewing.opened(self._store(), self._project) as (db, here):
            return queries.present(here, kind, queries.one(db, here, _kind(kind), id).record)

    def list_records(self, kind: str, closed_too: bool = False, all_branches: bool = False) -> list[Json]:
        """The records of a kind that are visible on this branch, most urgent and newest first."""
        with viewing.opened(self._store(), self._project) as (db, here):
            return queries.listing(db, here, _kind(kind), closed_too=closed_too, all_branches=all_branches)

    def propose_skill(self, skill_md: str, hint: str, is_native: Callable[[str], bool] = lambda _: False) -> Json:
        """Propose the text of a SKILL.md. `hint` describes a later task that would test it."""
        with access.writing(self._store()) as tx:
            folder = {folders.MAIN_FILE: Blob.of(text.encode(skill_md))}
            return catalog.row(tx.tree, proposals.propose(tx, lambda: folder, hint, is_native=is_native))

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
        here, hits = self._recall(prompt, 5, True)
        sent = "\n".join(words for words in said if words.startswith("<compounded-"))
        new = [hit for hit in hits if hit.kind != "skill" and not notes.is_in(sent, hit)]
        return with_context(merged, notes.render(here, new, prompt, _BUDGET))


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
