"""A host's tool call, as the rules see it. The hooks and replay both make theirs here."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from .rule_call import Call, Moment

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..agents.messages import ToolCall


def make(moment: Moment, parts: Sequence[ToolCall], folder: str, **more: Any) -> Call:
    """`parts` are all that the host's one call is, and `more` the other fields of a `Call`."""
    own_folder = next((part.folder for part in parts if part.folder), "")
    return Call(
        moment,
        tool=parts[0].tool if parts else "",
        command=next((part.subject for part in parts if part.action == "shell"), ""),
        arguments=next((part.text for part in parts if part.action not in ("shell", "edit")), ""),
        edits=tuple((part.subject, part.text) for part in parts if part.action == "edit"),
        read=next((part.subject for part in parts if part.action == "read"), ""),
        folder=os.path.normpath(os.path.join(folder or "/", own_folder.replace("\0", ""))),
        **more,
    )
