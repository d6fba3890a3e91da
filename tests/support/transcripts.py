"""Rows of a transcript, as the client writes them."""

import json
import os

from support.machine import write

REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)


def row(role, content, **fields):
    head = {"type": role, "uuid": os.urandom(8).hex(), "timestamp": "2026-02-01T10:00:00.000Z"}
    return {**head, "message": {"role": role, "content": content}, **fields}


def typed(words, **fields):
    return row("user", words, **fields)


def agent(words):
    return row("assistant", [{"type": "text", "text": words}])


def ran(tool, result="", failed=False, **arguments):
    key = os.urandom(8).hex()
    return [
        row("assistant", [{"type": "tool_use", "id": key, "name": tool, "input": arguments}]),
        row("user", [{"type": "tool_result", "tool_use_id": key, "content": result, "is_error": failed}]),
    ]


def rejected(command, words):
    return ran("Bash", REJECTED + words, True, command=command)


def queue(operation, content=None, **fields):
    return {"type": "queue-operation", "operation": operation, **({"content": content} if content else {}), **fields}


def save(path, *rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))
