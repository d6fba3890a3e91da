"""Which memories seem to revise which, worked out after they are indexed so that a prompt need not search for it."""

from collections.abc import Iterable

from .connection import Database


def uncompared(db: Database, most: int) -> list[tuple[str, str]]:
    """The path and stamp of memories that have yet to be compared with the others."""
    return db.rows("SELECT path, stamp FROM uncompared CROSS JOIN docs USING (doc) LIMIT ?", most)


def note(db: Database, pairs: Iterable[tuple[str, str]], compared: Iterable[tuple[str, str]]) -> None:
    """Each pair is the older path and the newer. A memory that has changed meanwhile stays uncompared."""
    db.rows("BEGIN IMMEDIATE")
    for pair in pairs:
        db.rows("INSERT OR IGNORE INTO revisions VALUES (?, ?)", *pair)
    for memory in compared:
        db.rows("DELETE FROM uncompared WHERE doc IN (SELECT doc FROM docs WHERE path = ? AND stamp = ?)", *memory)
    db.rows("COMMIT")


def may_be_revised(db: Database, path: str) -> bool:
    """Whether some memory, in any project or branch, seemed to revise this one, or has yet to be compared."""
    return bool(db.rows("SELECT 1 FROM revisions WHERE older = ? UNION ALL SELECT 1 FROM uncompared LIMIT 1", path))
