"""A side call through a host that is given its schema in words, and answers in text."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from compounded.store.agents.protocol import NO_ANSWER, PROSE, ModelReply, ModelRequest
from compounded.store.core import system, text
from compounded.store.core.errors import Refusal

if TYPE_CHECKING:
    from compounded.store.core.files import Json

    from .places import Places


class TextCall:
    def __init__(self, host: Places) -> None:
        self.host = host

    def client(self) -> str:
        if not (client := system.which(self.host.name)):
            raise Refusal(f"the {self.host.name} client is not on the PATH")
        return client

    def environment(self, **more: str) -> dict[str, str]:
        parents = (self.host.session_variable, self.host.inside_variable)
        return {**{key: value for key, value in os.environ.items() if key not in parents}, **more}


def link_files(folder: str, names: tuple[str, ...], target: str) -> None:
    """Let a client that runs with a scratch home use some of the person's files, as to renew a log-in in place."""
    os.makedirs(target, exist_ok=True)
    for name in names:
        if os.path.exists(f"{folder}/{name}"):
            os.symlink(f"{folder}/{name}", f"{target}/{name}")


def instructions(request: ModelRequest) -> str:
    form = "The structured output is your whole reply: one JSON object that fits this schema."
    return f"{request.instructions}\n{form}\n{json.dumps(request.schema)}"


def objects(output: str) -> Iterator[Json]:
    """Each JSON object that stands in a text, as in a fence or on a line of its own."""
    at = 0
    while (at := output.find("{", at)) >= 0:
        try:
            found, at = json.JSONDecoder().raw_decode(output, at)
            yield found
        except (ValueError, RecursionError):
            at += 1


def reply(answer: str, error: str, sent: object, received: object) -> ModelReply:
    found = next(objects(answer), None)
    failure = ""
    if found is None:
        failure = text.one_line(error, 200) or (PROSE if answer.strip() else NO_ANSWER)
    return ModelReply(found, failure, *(count if isinstance(count, int) else 0 for count in (sent, received)))
