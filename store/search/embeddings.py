"""The vectors of memories, in a cache of their own. They are kept by the stamp of a content, and hold no text."""

import sqlite3
from collections.abc import Collection, Sequence

import numpy
from numpy.typing import NDArray

from ..core import files
from ..core.errors import Busy
from ..core.store import Store
from . import connection
from .encoder import Encoder

_SCALE = 300  # Of a unit vector's parts, to fill a byte.


class Embeddings:
    def __init__(self, store: Store, model: str, encoder: Encoder) -> None:
        """`model` tells one model's file from another's."""
        self._path, self._encoder = store.cache(f"embeddings-{model}.db"), encoder
        try:
            self._db = sqlite3.connect(self._path, timeout=10, isolation_level=None)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = OFF")
            self._db.execute("CREATE TABLE IF NOT EXISTS vectors (stamp TEXT, vector BLOB, UNIQUE (stamp, vector))")
            self._rows: list[tuple[str, bytes]] = self._db.execute("SELECT stamp, vector FROM vectors").fetchall()
        except sqlite3.Error as error:
            if connection.is_damage(error):
                files.remove(self._path)
            raise Busy(f"The cache of vectors cannot be read: {error}.", "try again.") from error
        self.stamps = {stamp for stamp, _ in self._rows}
        self.usual_cosines: dict[str, float] = {}  # See `compare_with`.

    def close(self) -> None:
        self._db.close()

    def add(self, stamp: str, passages: Sequence[str]) -> None:
        vectors = (
            numpy.rint(self._encoder.encode(passage) * _SCALE).clip(-127, 127).astype("int8") for passage in passages
        )
        rows = [(stamp, vector.tobytes()) for vector in vectors]
        self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        self._rows += rows
        self.stamps.add(stamp)

    def keep_only(self, stamps: Collection[str]) -> None:
        self._db.executemany(
            "DELETE FROM vectors WHERE stamp = ?", [(stamp,) for stamp in self.stamps.difference(stamps)]
        )

    def cosines(self, content: str) -> dict[str, float]:
        """For each document's stamp, the cosine of its nearest passage."""
        return self._nearest(self._encoder.encode(content))

    def mean_of(self, contents: Sequence[str]) -> list[float]:
        return [
            round(float(part), 5)
            for part in numpy.mean([self._encoder.encode(content) for content in contents], axis=0)
        ]

    def compare_with(self, mean: list[float]) -> None:
        """Note how near each document is to some texts on average, which is how near it is to their mean."""
        self.usual_cosines = self._nearest(numpy.array(mean, "float32"))

    def _nearest(self, wanted: NDArray[numpy.float32]) -> dict[str, float]:
        found: dict[str, float] = {}
        matrix = numpy.frombuffer(b"".join(vector for _, vector in self._rows), "int8").reshape(-1, len(wanted))
        for (stamp, _), value in zip(self._rows, (matrix @ wanted / _SCALE).tolist(), strict=True):
            found[stamp] = max(value, found.get(stamp, -1))
        return found
