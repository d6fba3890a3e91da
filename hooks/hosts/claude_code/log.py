"""Claude Code's transcripts, of this version or an older one. The format is internal, so odd rows are skipped."""

from __future__ import annotations

import heapq
import os
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from compounded.store.agents.messages import Entry, EntryKind, Origin, Outcome
from compounded.store.core import files

from ..common import logs
from ..common.fields import list_of, part_of, text_of
from .names import LEARNED, tool_call

if TYPE_CHECKING:
    from compounded.store.core.files import Json

_INSERTED = r"(?s)<(system-reminder|ide_\w+|compounded-\w+)>.*?(?:</\1>|\Z)|</?user-memory-input>"
_INTERRUPTED = "[Request interrupted"
_BY_HOST = (
    r"<(?:command-|local-command|bash-|scheduled|teammate-|[\w-]+-(?:notification|hook)\b)|\[Request interrupted"
    r"|Implement the following plan:|This session is being continued|Caveat: The messages below|\w+ hook feedback:"
    r"|Unknown (?:slash command|skill):|Warmup\Z|Continue from where you left off\.\Z|The user wants to clarify"
    r'|Tool loaded\.\Z|\{\s*"task_id"'
)
_TYPED_AT_A_SHELL = 300  # Characters.
_REJECTED = ("The user doesn't want to proceed", "Permission for this tool use was denied")
_FEEDBACK = r"(?s).{0,350}?[Tt]he user said:(.*?)(?:\n+Note: The user's next message may contain.*)?"
# Most of a transcript is the output of tools. A line that holds none of its kind's marks is not parsed.
_PROMPT_MARKS = (b'"user","content":"', b'"content":[{"type":"text"', b'"content":[{"type":"image"', b'"type": "user"')
_MARKS: dict[EntryKind, tuple[bytes, ...]] = {
    "call": (b'"tool_use"',),
    "result": (b'"is_error"',),
    "rejection": (b'"is_error"',),
    "interruption": (_INTERRUPTED.encode(),),
    "typed": _PROMPT_MARKS,
    "host prompt": _PROMPT_MARKS,
}
_MARKS_OF_WORDS = (
    b'"assistant"',
    b'"queue',
    b'"is_error":true',
    b'"userFeedback"',
    b'"answers"',
    b'"summary"',
    b'Title"',
    *_PROMPT_MARKS,
)
_TITLES = {"summary": "summary", "custom-title": "customTitle", "ai-title": "aiTitle"}
_KNOWN_ROWS = ("user", "assistant", "system", "summary", "attachment", "file-history-snapshot", "queue-operation")


def blocks(row: Json) -> list[Json]:
    message = row.get("message")
    is_message = isinstance(message, dict) and row.get("type") in ("user", "assistant")
    content: Any = row["message"].get("content") if is_message else []
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _text(content: object) -> str:
    return "\n".join(text_of(block, "text") for block in content) if isinstance(content, list) else str(content or "")


def _is_a_programs(row: Json, prompt: str) -> bool:
    """People run `claude -p` too. They type a line, and a program puts a text together."""
    is_composed = "\n" in prompt.strip() or len(prompt) > _TYPED_AT_A_SHELL
    return row.get("entrypoint") == "sdk-py" or (row.get("entrypoint") == "sdk-cli" and is_composed)


def _is_the_persons(row: Json) -> bool:
    marks = ("isMeta", "isSidechain", "isCompactSummary", "sourceToolUseID")
    origins = text_of(row.get("origin"), "kind") or "human", row.get("turnOrigin") or "human"
    is_human = all(origin in ("human", "sdk") for origin in origins) and row.get("promptSource") != "system"
    return is_human and not any(map(row.get, marks))


def _own_words(content: str) -> str:
    """What the person typed of a message, or "" if the host wrote it."""
    words = re.sub(_INSERTED, "", content).strip() if "<" in content else content.strip()
    return "" if re.match(_BY_HOST, words) else words


def _command_in(content: str) -> tuple[str, bool]:
    """A slash command as it was typed, and whether it has words for the agent. The client's own only take a setting."""
    name = (
        re.search(r"<command-name>/?(.*?)</command-name>", content[:400])
        if content.lstrip()[:9] == "<command-"
        else None
    )
    if not name:
        return "", False
    given = re.search(r"(?s)<command-args>(.*?)</command-args>", content)
    words, is_the_clients = given[1].strip() if given else "", content.lstrip().startswith("<command-name>")
    if name[1].startswith("compounded:") or name[1] == "compact" or (is_the_clients and len(words.split()) < 3):
        return f"{name[1]} {words}" if words else "", False
    return f"/{name[1]} {words}".strip(), bool(words)


def _typed_answers(row: Json) -> Iterator[str]:
    """What the person wrote in a dialog of questions, as opposed to what they picked."""
    dialog = part_of(row, "toolUseResult")
    labels = [
        text_of(option, "label") for question in list_of(dialog, "questions") for option in list_of(question, "options")
    ]
    for answer in part_of(dialog, "answers").values():
        words = f"{answer}, "
        for label in filter(None, labels):
            words = words.removeprefix(f"{label}, ")
        if isinstance(answer, str) and words and not all(part in labels for part in answer.split(", ")):
            yield words.removesuffix(", ")
    yield from filter(None, (text_of(note, "notes") for note in part_of(dialog, "annotations").values()))


def _outcome(row: Json, block: Json, output: str) -> Outcome:
    if block.get("is_error"):
        return "failed" if output.startswith("Exit code") else "refused"
    return "unfinished" if text_of(row.get("toolUseResult"), "backgroundTaskId") else "passed"


class _Reader:
    """Turns the rows of one file into entries. It remembers only the messages that were sent in mid-turn."""

    def __init__(self, subagent: str) -> None:
        self.subagent = subagent
        self.queue: list[Json] = []
        self.absorbed: deque[str] = deque(maxlen=20)

    def _entry(self, kind: EntryKind, row: Json, **fields: Any) -> Entry:
        subagent = self.subagent or ("inline" if row.get("isSidechain") else "")
        place = {"folder": text_of(row, "cwd"), "branch": text_of(row, "gitBranch"), "subagent": subagent}
        return Entry(kind, time=text_of(row, "timestamp"), **{**place, **fields})

    def _message(self, kind: EntryKind, row: Json, words: str, **fields: Any) -> Entry:
        return self._entry(
            kind, row, text=words, message_key=text_of(row, "uuid") + text_of(row, "timestamp"), **fields
        )

    def _queued(self, row: Json, content: str) -> Iterator[Entry]:
        if (words := _own_words(content)) and not self.subagent and not re.match(r"/[\w:-]+(?:\s|\Z)", words):
            yield self._message("queued", row, words)

    def _queue_operation(self, row: Json) -> Iterator[Entry]:
        """An old client's message in mid-turn exists only here. One that is dequeued comes again as a typed one."""
        operation = row.get("operation")
        if operation == "enqueue":
            self.queue.append(row)
        elif operation == "popAll":
            self.queue.clear()
        elif self.queue:
            at = next((at for at, queued in enumerate(self.queue) if queued.get("content") == row.get("content")), 0)
            waiting = self.queue.pop(at)
            if operation == "remove" and "reason" not in row:
                self.absorbed.append(content := _text(waiting.get("content")))
                yield from self._queued(waiting, content)

    def _attachment(self, row: Json, attachment: Json) -> Iterator[Entry]:
        content = _text(attachment.get("prompt"))
        if content in self.absorbed:
            self.absorbed.remove(content)
        elif attachment.get("commandMode", "prompt") == "prompt" and _is_the_persons({**row, **attachment}):
            yield from self._queued(row, content)

    def _assistant(self, row: Json) -> Iterator[Entry]:
        for block in blocks(row):
            if block.get("type") == "tool_use":
                call = tool_call(text_of(block, "name"), block.get("input"), text_of(block, "id"))
                yield self._entry("call", row, id=call.id, call=call)
            elif text_of(block, "text").strip():
                yield self._entry("agent", row, text=block["text"])

    def _result(self, row: Json, block: Json) -> Iterator[Entry]:
        key, output = text_of(block, "tool_use_id"), _text(block.get("content"))
        yield self._entry("result", row, id=key, text=output, outcome=_outcome(row, block, output))
        is_rejection = row.get("toolDenialKind") == "user-rejected" or row.get("userFeedback")
        if block.get("is_error") and (is_rejection or output.startswith(_REJECTED)):
            found = re.fullmatch(_FEEDBACK, output)
            words = text_of(row, "userFeedback") or (found[1] if found else "")
            yield self._entry("rejection", row, id=key, text=_own_words(words))

    def _user(self, row: Json) -> Iterator[Entry]:
        """Text beside a tool's result is what the person added to their yes."""
        results = [block for block in blocks(row) if block.get("type") == "tool_result"]
        for block in results:
            yield from self._result(row, block)
        if results and not self.subagent and (answers := "\n".join(_typed_answers(row))):
            yield self._message("typed", row, answers, in_mid_turn=True)
        content = _text(blocks(row))
        if not content.strip() or self.subagent or any(map(row.get, ("isMeta", "isSidechain", "isCompactSummary"))):
            return
        command, has_words = _command_in(content)
        words = (command if has_words else _own_words(content)) if _is_the_persons(row) else ""
        if content.lstrip().startswith(_INTERRUPTED):
            yield self._entry("interruption", row)
        elif words and not _is_a_programs(row, content):
            yield self._message("typed", row, words, in_mid_turn=bool(results), is_command=has_words)
        else:
            is_typed = _is_the_persons(row) and not _is_a_programs(row, content)
            request = command if is_typed else (command or words).lstrip("/")  # A slash marks it as the person's.
            plan = content if content.startswith("Implement the following plan:") else ""
            yield self._entry("host prompt", row, text=plan or request, in_mid_turn=bool(results))
        if typed := re.search(f"<command-name>/{LEARNED}([\\w-]+)", content[:400]):
            yield self._entry("typed skill", row, text=typed[1])

    def read(self, row: Json) -> Iterator[Entry]:
        inner = row["data"].get("message") if isinstance(row.get("data"), dict) else None
        if isinstance(inner, dict):  # In older versions a subagent's row lies inside one that reports progress.
            row = {**row, **inner, "isSidechain": True}
        kind, attachment = text_of(row, "type"), row.get("attachment")
        if kind == "assistant":
            yield from self._assistant(row)
        elif kind == "user":
            yield from self._user(row)
        elif kind in _TITLES:
            yield self._entry("title", row, text=text_of(row, _TITLES[kind]))
        elif kind == "queue-operation":
            yield from self._queue_operation(row)
        elif isinstance(attachment, dict) and attachment.get("type") == "queued_command":
            yield from self._attachment(row, attachment)


def _timed_entries(rows: Iterable[Json], subagent: str) -> Iterator[tuple[str, Entry]]:
    """Each entry with a time that never goes back, by which several files can be merged."""
    reader, latest = _Reader(subagent), ""
    for row in rows:
        for entry in reader.read(row):
            latest = max(latest, entry.time)
            yield latest, entry


def _with_subagents(path: str, rows_of: Callable[[str], Iterable[Json]]) -> Iterator[Entry]:
    folder = f"{path.removesuffix('.jsonl')}/subagents"
    others = [name for name in files.names(folder) if name.endswith(".jsonl")]
    streams = [_timed_entries(rows_of(f"{folder}/{name}"), name.removesuffix(".jsonl")) for name in others]
    return (entry for _, entry in heapq.merge(_timed_entries(rows_of(path), ""), *streams, key=lambda pair: pair[0]))


class Sessions(logs.Log):
    def sessions(self, project: str) -> list[str]:
        from . import project_folders

        return project_folders.sessions(project)

    def listing(self, project: str = "") -> dict[str, str]:
        from . import project_folders

        return logs.stamps(project_folders.candidates(project))

    def origin(self, path: str, project: str = "") -> Origin:
        from . import project_folders

        name = os.path.basename(path).removesuffix(".jsonl")
        return Origin(name, project_folders.began_in(path), name.startswith("agent-"))

    def resume_command(self, session: str) -> str:
        return f"claude --resume {session}"

    def is_readable(self, path: str) -> bool:
        start = list(islice(logs.rows(path), 50))
        if not start:  # A first row may be half written.
            first = files.read_start(path).strip() or b"{"
            return not self.size(path) or (first.startswith(b"{") and b"\n" not in first)
        is_only_labels = len(start) < 10 and all("sessionId" in row and "type" in row for row in start)
        return is_only_labels or any(row.get("type") in _KNOWN_ROWS for row in start)

    def is_own(self, path: str) -> bool:
        return True  # Its rows are of many kinds, so it takes what no other host claims.

    def entries(self, path: str, offset: int | None = None, kinds: Collection[EntryKind] = ()) -> Iterator[Entry]:
        marks = {mark for kind in kinds for mark in _MARKS[kind]} if _MARKS.keys() >= set(kinds) else set()
        if offset is not None:
            reader = _Reader("")
            found = (entry for row in logs.rows(path, offset, marks) for entry in reader.read(row))
            return (entry for entry in found if not entry.subagent)
        return _with_subagents(path, lambda file: logs.rows(file, None, marks))

    def new_entries(self, path: str, positions: dict[str, int]) -> Iterator[Entry]:
        return _with_subagents(path, lambda file: logs.new_rows(file, positions, _MARKS_OF_WORDS))
