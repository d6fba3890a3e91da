"""Our entries in Codex's config.toml. They are known by what they run, since other tools drop comments."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import tomli

from compounded.store.core import files, text
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json

from ..common.fields import list_of, part_of, text_of
from . import toml_editing
from .payloads import MOMENTS

_BYTE_ORDER_MARK = "\ufeff"
_OUR_SCRIPTS = ("/compounded/hooks/client.sh", "/compounded/hooks/launch.py")  # An earlier release wrote the second.
_CONTEXT_TOKENS = 30_000
_WITH_CONTEXT = ("SessionStart", "SubagentStart", "UserPromptSubmit")
_SERVER = ("mcp_servers", "compounded")


class Place(NamedTuple):
    """Where a hook stands: its event, its group among the event's, and its position in the group."""

    event: str
    group: int
    position: int

    @property
    def path(self) -> toml_editing.Path:
        return ("hooks", self.event, self.group, "hooks", self.position)

    @property
    def key(self) -> str:
        """How Codex's record of an approval names it, after the file's path."""
        return f"{re.sub('(?<=.)(?=[A-Z])', '_', self.event).lower()}:{self.group}:{self.position}"


def _is_our_hook(hook: object) -> bool:
    with suppress(ValueError):
        return any(word.endswith(_OUR_SCRIPTS) for word in shlex.split(text_of(hook, "command")))
    return False


class ConfigFile:
    """The file as it was read, with the edits that `save` will write."""

    def __init__(self, path: str) -> None:
        self.path, self._found = path, files.read(path)
        text.decode(b" " + (self._found or b""), path)  # TOML is UTF-8, whatever a byte-order mark says.
        source = (self._found or b"").decode()
        self._start = _BYTE_ORDER_MARK if source.startswith(_BYTE_ORDER_MARK) else ""
        try:
            self._document = toml_editing.Document(source.removeprefix(self._start))
        except tomli.TOMLDecodeError as error:
            raise Refusal(f"{path} is not valid TOML: {error}. It was left as it is.", "mend it there.") from error

    @property
    def data(self) -> Json:
        return self._document.data

    @property
    def exists(self) -> bool:
        return self._found is not None

    def _hooks(self) -> Iterator[tuple[Place, Any]]:
        events = part_of(self.data, "hooks")
        for event in events:
            for number, group in enumerate(list_of(events, event)):
                for position, hook in enumerate(list_of(group, "hooks")):
                    yield Place(event, number, position), hook

    def our_hooks(self) -> dict[Place, Json]:
        return {place: hook for place, hook in self._hooks() if _is_our_hook(hook)}

    def _approval_keys(self) -> dict[str, str]:
        """The keys of Codex's records about the hooks of this file, by their ends."""
        found = {}
        for key in part_of(self.data, "hooks", "state"):
            file = key.rsplit(":", 3)[0]
            if os.path.realpath(file) == os.path.realpath(self.path):
                found[key] = key[len(file) + 1 :]
        return found

    def approval(self, place: Place) -> Json:
        """Codex's record of a hook: its `trusted_hash`, and `enabled` if the person has switched it."""
        keys = (key for key, end in self._approval_keys().items() if end == place.key)
        return part_of(self.data, "hooks", "state", next(keys, ""))

    def empty_events(self) -> list[str]:
        return [event for event, groups in part_of(self.data, "hooks").items() if groups == []]

    def _remove_hooks(self, unwanted: list[Place], keep_events: list[str]) -> None:
        """Codex records an approval by the hook's place, so the records of the hooks that move up follow them."""
        staying = [place for place, _ in self._hooks() if place not in unwanted]
        for place in reversed(unwanted):
            is_alone = len(self.data["hooks"][place.event][place.group]["hooks"]) == 1
            self._document.remove(place.path[:3] if is_alone else place.path)
            if part_of(self.data, "hooks").get(place.event) == [] and place.event not in keep_events:
                self._document.remove(place.path[:2])
        moves = {place.key: "" for place in unwanted}
        for event in {place.event for place in unwanted}:
            before = [place for place in staying if place.event == event]
            after = [place for place, _ in self._hooks() if place.event == event]
            moves |= {old.key: new.key for old, new in zip(before, after, strict=True) if old != new}
        self._move_approvals(moves)

    def _move_approvals(self, moves: dict[str, str]) -> None:
        """`moves` has the new end of each key that changes, or "" for a record that goes."""
        moving = {key: end for key, end in self._approval_keys().items() if end in moves}
        records = {key: self.data["hooks"]["state"][key] for key in moving}
        for key in moving:
            self._document.remove(("hooks", "state", key))
        for key, end in moving.items():
            if moves[end]:
                self._document.put(("hooks", "state", key.removesuffix(end) + moves[end]), records[key])
        if moving and part_of(self.data, "hooks").get("state") == {}:
            self._document.remove(("hooks", "state"))

    def _server(self) -> Json | None:
        return part_of(self.data, *_SERVER) if _SERVER[1] in part_of(self.data, _SERVER[0]) else None

    def _has_our_server(self) -> bool:
        return text_of(self._server(), "command").endswith("/compounded/bin/compounded")

    def _put_server(self, command: list[str]) -> None:
        """A server of the person's own by our name stays. What they or Codex added to ours stays too."""
        old = self._server()
        if old is not None and not self._has_our_server():
            return
        if old is not None and command and "command" in old:
            if old["command"] != command[0]:
                self._document.put((*_SERVER, "command"), command[0])
            return
        if old is not None:
            self._document.remove(_SERVER)
        if command:
            self._document.put(_SERVER, {**(old or {}), "command": command[0], "args": command[1:]})

    def add_ours(self, hook_command: str, server_command: list[str]) -> None:
        """A hook that is there already keeps its place, and so the person's approval."""
        firsts: dict[str, Place] = {}
        for place in self.our_hooks():
            if not (first := firsts.get(place.event)) or (self.approval(place) and not self.approval(first)):
                firsts[place.event] = place
        self._remove_hooks([place for place in self.our_hooks() if place not in firsts.values()], [])
        for place, hook in self.our_hooks().items():
            if hook["command"] != hook_command:
                self._document.put((*place.path, "command"), hook_command)
                self._move_approvals({place.key: ""})  # It was given for the old command.
        for event in (event for event in MOMENTS if event not in firsts):
            hook = {"type": "command", "command": hook_command}
            if event in _WITH_CONTEXT:
                hook["additionalContextLimit"] = _CONTEXT_TOKENS
            self._document.put(("hooks", event, len(list_of(self.data.get("hooks"), event))), {"hooks": [hook]})
        self._put_server(server_command)

    def remove_ours(self, keep_events: list[str]) -> None:
        """`keep_events` had an empty list of hooks before we came."""
        self._remove_hooks(list(self.our_hooks()), keep_events)
        self._put_server([])
        self._document.drop_our_comments()

    @property
    def is_blank(self) -> bool:
        return not self._document.source.strip()

    def save(self) -> None:
        data = (self._start + self._document.source).encode()
        if files.read(self.path) != self._found:
            raise Refusal(f"{self.path} was changed by another program just now.", "run the command again.")
        if data != (self._found or b""):
            files.rewrite(self.path, data)
