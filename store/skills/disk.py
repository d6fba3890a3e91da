"""A skill's folders as they lie in the store, whatever its events say."""

from ..core import layout
from ..core.errors import Refusal
from ..git import worktree
from ..git.transaction import Transaction
from ..git.trees import Changes
from . import folders, ledger
from .folders import Folder
from .tiers import Tier


def read(tx: Transaction, name: str) -> tuple[dict[Tier, Folder], Changes]:
    """The skill's folder in each tier that has one, and every path of it as the disk has it."""
    seen: Changes = dict.fromkeys(ledger.shown(tx.tree, name))
    tracked = {path.split("/", 3)[3] for path in seen}
    try:
        found = {Tier(tier): folders.read(tx.store.path(f"skills/.{tier}/{name}"), tracked) for tier in layout.TIERS}
    except OSError as error:
        raise Refusal(f"{error.filename} cannot be read: {error.strerror}.", "check its permissions.") from error
    for tier, folder in found.items():
        root = f"skills/.{tier}/{name}"
        seen |= {f"{root}/{path}": blob for path, blob in folder.items()}
        if note := worktree.read(tx.store.path(f"{root}/{folders.REASON_FILE}")):
            seen[f"{root}/{folders.REASON_FILE}"] = note
    return {tier: folder for tier, folder in found.items() if folder}, seen
