"""A host's tool call, as the rules see it. The hooks and replay both make theirs here."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from compounded.store.model.rule_call import Call, Edit, Moment

if TYPE_CHECKING:
    from collections.abc import Sequence

    from compounded.hooks.protocol import ToolCall
    from compounded.store.model.rule import Rule
    from compounded.store.service.enforcing import Places


class CallMaker:
    """Looks up a path only where one of the rules cares about it."""

    def __init__(self, rules: Sequence[Rule], places: Places) -> None:
        self._places = places
        self._needs_folder = any(rule.folder for rule in rules)
        self._needs_files = self._needs_folder or any(rule.edit or rule.needs_edit or rule.since_edit for rule in rules)

    def _edit(self, part: ToolCall, folder: str) -> Edit:
        path = os.path.normpath(os.path.join(folder or "/", os.path.expanduser(part.subject.replace("\0", ""))))
        return Edit(path, self._places.of_file(path) if self._needs_files else (), part.text)

    def make(self, moment: Moment, parts: Sequence[ToolCall], folder: str, **more: Any) -> Call:
        """`parts` are all that the host's one call is."""
        places = self._places.of_folder(folder) if self._needs_folder and folder else ()
        return Call(
            moment,
            tool=parts[0].tool if parts else "",
            command=next((part.subject for part in parts if part.action == "shell"), ""),
            arguments=next((part.text for part in parts if part.action not in ("shell", "edit")), ""),
            edits=tuple(self._edit(part, folder) for part in parts if part.action == "edit"),
            folder=places[-1] if places else "",
            **more,
        )
