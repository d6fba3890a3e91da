"""USER.md: the preferences that every session gets."""

from typing import NamedTuple

from compounded.store.base import files, limits, secrets, text
from compounded.store.base.errors import Refusal
from compounded.store.model import layout
from compounded.store.repo import config
from compounded.store.repo.store import Store
from compounded.store.service import access


class Preferences(NamedTuple):
    text: str
    limit: int

    @property
    def overflows(self) -> bool:
        return len(self.text) > self.limit

    def injected(self) -> str:
        if not self.overflows:
            return self.text
        kept = text.cut(self.text, self.limit)
        return f"{kept}\n[USER.md is truncated here: {len(self.text) - len(kept)} more characters are not shown]"


def read(store: Store) -> Preferences:
    """The file on disk, so that it works without git. One that cannot be committed gives way to the last commit's."""
    data = files.read(store.path(layout.USER)) or b""
    content = text.decode(data[: limits.DOCUMENT])
    if "\0" in content or secrets.find(content):
        from compounded.store.repo.trees import snapshot

        with snapshot(store) as tree:
            content = text.decode(tree.read(layout.USER) or b"")
    return Preferences(content.strip(), config.load(store).memory_user_char_limit)


def add(store: Store, addition: str) -> Preferences:
    from compounded.store.repo.commits import CommitMessage
    from compounded.store.repo.trees import Blob

    line = addition.strip()
    if not line:
        raise Refusal("There is nothing to add.", 'try `compounded user add "I prefer pnpm"`.')
    line = line if line.startswith(("- ", "* ", "#")) else f"- {line}"
    limit = config.load(store).memory_user_char_limit
    with access.writing(store) as tx:
        current = text.decode(tx.tree.read(layout.USER) or b"").rstrip()
        if any(f"\n{form}\n" in f"\n{current}\n" for form in (line, addition.strip())):
            return Preferences(current.strip(), limit)
        content = f"{current}\n{line}".lstrip("\n")
        if (excess := len(content.strip()) - limit) > 0:
            longest = sorted(current.splitlines(), key=len, reverse=True)[:3]
            candidates = "; ".join(f'"{text.one_line(old, 50)}" ({len(old)})' for old in longest)
            raise Refusal(
                f"That would take USER.md {text.count(excess, 'character')} past its limit of {limit}.",
                f"prune with `compounded user edit`. The longest lines are {candidates}."
                if longest
                else "shorten it, or save it as a topic with `compounded memory write`.",
            )
        message = CommitMessage("user-add", f"user: {text.one_line(addition, 70)}", target=layout.USER)
        tx.commit(message, {layout.USER: Blob.of(text.encode(content + "\n"))})
    return Preferences(content.strip(), limit)


def record_truncation(store: Store, preferences: Preferences) -> None:
    """One commit for each content that is too long, however many sessions see it."""
    path = f"truncations/{text.digest(preferences.text)}.json"
    if files.read(store.path(path)):
        return
    from compounded.store.repo.commits import NO_SESSION, CommitMessage
    from compounded.store.repo.trees import Blob

    length, limit = len(preferences.text), preferences.limit
    with access.writing(store) as tx:
        if not tx.tree.get(path):
            reason = f"USER.md has {length} characters and sessions get the first {limit}. The file is whole."
            message = CommitMessage(
                "truncate", "user: truncated for injection", reason, layout.USER, session=NO_SESSION
            )
            tx.commit(message, {path: Blob.of(files.pretty({"length": length, "limit": limit}))})
