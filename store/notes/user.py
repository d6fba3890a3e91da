"""Changing USER.md: the preferences that every session gets."""

from ..core import config, files, layout, text
from ..core.errors import NotFound, Refusal, TooLong
from ..git.commits import NO_SESSION, CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Blob
from ..workspace import Reader, Writer
from . import similar_notes, user_file
from .preferences import Preferences, bare


def add(tx: Transaction, addition: str) -> Preferences:

    line = addition.strip()
    if not line:
        raise Refusal("There is nothing to add.", 'try `compounded user add "I prefer pnpm"`.')
    line = line if line.startswith(("- ", "* ", "#")) else f"- {line}"
    limit = config.load(tx.store).memory_user_char_limit
    current = text.decode(tx.tree.read(layout.USER) or b"", layout.USER).rstrip()
    if any(f"\n{form}\n" in f"\n{current}\n" for form in (line, addition.strip())):
        return Preferences(current.strip(), limit)
    content = f"{current}\n{line}".lstrip("\n")
    if (excess := len(content.strip()) - limit) > 0:
        longest = sorted(current.splitlines(), key=len, reverse=True)[:3]
        candidates = "; ".join(f'"{text.one_line(old, 50)}" ({len(old)})' for old in longest)
        raise TooLong(
            f"That would take USER.md {text.count(excess, 'character')} past its limit of {limit}.",
            f"prune with `compounded user edit`. The longest lines are {candidates}."
            if longest
            else "shorten it, or save it with `compounded note add`.",
        )
    message = CommitMessage("user-add", f"user: {text.one_line(addition, 70)}", target=layout.USER)
    tx.commit(message, {layout.USER: Blob.of(text.encode(content + "\n"))})
    return Preferences(content.strip(), limit)


def remove(tx: Transaction, wanted: str) -> Preferences:
    """The line that is this text, or else the only one that holds it."""
    lines, words = text.decode(tx.tree.read(layout.USER) or b"", layout.USER).splitlines(), bare(wanted).casefold()
    found = [line for line in lines if words and words in line.casefold()]
    found = [line for line in found if bare(line).casefold() == words][:1] or list(dict.fromkeys(found))
    if not found:
        raise NotFound(f"No line of USER.md holds {text.one_line(wanted, 60)!r}.", "see `compounded user show`.")
    if len(found) > 1:
        raise Refusal(
            f"{len(found)} lines hold that: {text.some(list(map(bare, found)))}.", "give more of the one to remove."
        )
    content = "".join(f"{line}\n" for line in lines if line != found[0])
    message = CommitMessage("user-remove", f"user: remove {text.one_line(bare(found[0]), 70)}", target=layout.USER)
    tx.commit(message, {layout.USER: Blob.of(text.encode(content))})
    return Preferences(content.strip(), config.load(tx.store).memory_user_char_limit)


def record_truncation(tx: Transaction, preferences: Preferences) -> None:
    path, length, limit = user_file.truncation_path(preferences), len(preferences.text), preferences.limit
    if not tx.tree.get(path):
        reason = f"USER.md has {length} characters and sessions get the first {limit}. The file is whole."
        message = CommitMessage("truncate", "user: truncated for injection", reason, layout.USER, session=NO_SESSION)
        tx.commit(message, {path: Blob.of(files.pretty({"length": length, "limit": limit}))})


def preferences(reader: Reader) -> Preferences:
    reader.refresh()
    return reader.preferences()


def add_preference(writer: Writer, line: str) -> Preferences:
    with writer.transaction() as tx:
        found = add(tx, line)
    similar_notes.tell_of_lines(writer, bare(line), found.lines)
    return found


def remove_preference(writer: Writer, words: str) -> Preferences:
    with writer.transaction() as tx:
        return remove(tx, words)
