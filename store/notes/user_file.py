"""Reading USER.md for a session."""

from ..core import files, layout, limits, secrets, text
from ..core.errors import Refusal
from ..core.store import Store
from .preferences import Preferences


def read(store: Store, limit: int) -> Preferences:
    """The file on disk, so that it works without git. One that cannot be committed gives way to the last commit's."""
    data = files.read(store.path(layout.USER)) or b""
    try:
        limits.check_size(layout.USER, len(data), limits.DOCUMENT)
        secrets.check(layout.USER, data)
        content = text.decode(data, layout.USER)
    except Refusal:
        from ..git.migrations import format_1
        from ..git.trees import snapshot

        with snapshot(store) as tree:  # The store may not have been upgraded yet.
            content = text.readable(format_1.in_utf8(tree.read(layout.USER) or b""))
    return Preferences(content.strip(), limit)


def truncation_path(preferences: Preferences) -> str:
    """One file for each content that is too long, however many sessions see it."""
    return f"truncations/{text.digest(preferences.text)}.json"
