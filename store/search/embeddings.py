"""The vectors of memories, in a cache of their own. They are kept by the stamp of a content, and hold no text."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from ..core import files
from ..core.errors import Busy
from ..core.store import Store
from . import connection
from .encoder import Encoder

_SCALE = 300  # Of a unit vector's parts, to fill a byte.


class _Vectors(NamedTuple):
    places: dict[str, int]  # The number of each stamp, in the order of the rows.
    starts: NDArray[numpy.intp]  # The first row of each.
    matrix: NDArray[numpy.float32]


_kept: dict[tuple[str, int, int], _Vectors] = {}  # The last that were read, for a worker's next prompt.


class Cosines:
    """For each document's stamp, how near its nearest passage is to one text."""

    def __init__(self, vectors: _Vectors, wanted: NDArray[numpy.float32]) -> None:
        self._places = vectors.places
        self._values = numpy.maximum.reduceat(vectors.matrix @ wanted, vectors.starts) if vectors.places else wanted[:0]

    def of(self, stamp: str) -> float:
        return float(self._values[self._places[stamp]]) if stamp in self._places else 0

    def nearest_first(self) -> Iterator[str]:
        stamps = list(self._places)
        return (stamps[at] for at in numpy.argsort(-self._values))


class Embeddings:
    def __init__(self, store: Store, model: str, encoder: Encoder) -> None:
        """`model` tells one model's file from another's."""
        self._path, self._encoder = store.cache(f"embeddings-{model}.db"), encoder
        try:
            self._db = sqlite3.connect(self._path, timeout=10, isolation_level=None)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = OFF")
            self._db.execute("CREATE TABLE IF NOT EXISTS vectors (stamp TEXT, vector BLOB, UNIQUE (stamp, vector))")
            self.stamps = set(self._vectors().places)
        except sqlite3.Error as error:
            if connection.is_damage(error):
                files.remove(self._path)
            raise Busy(f"The cache of vectors cannot be read: {error}.", "try again.") from error
        self.usual_cosines: Cosines | None = None  # See `compare_with`.

    def _vectors(self) -> _Vectors:
        last = self._db.execute("SELECT rowid, stamp FROM vectors ORDER BY rowid DESC LIMIT 1").fetchone() or (0, "")
        if not (vectors := _kept.get(key := (self._path, last[0], hash(last[1])))):
            rows = self._db.execute("SELECT stamp, vector FROM vectors ORDER BY stamp").fetchall()
            starts = [at for at, row in enumerate(rows) if at == 0 or row[0] != rows[at - 1][0]]
            packed = numpy.frombuffer(b"".join(vector for _, vector in rows), "int8")
            matrix = packed.reshape(len(rows), len(rows[0][1]) if rows else 0).astype("float32") / _SCALE
            _kept.clear()
            vectors = _kept[key] = _Vectors(
                {rows[at][0]: number for number, at in enumerate(starts)}, numpy.array(starts), matrix
            )
        return vectors

    def close(self) -> None:
        self._db.close()

    def add(self, stamp: str, passages: Sequence[str]) -> None:
        vectors = (
            numpy.rint(self._encoder.encode(passage) * _SCALE).clip(-127, 127).astype("int8") for passage in passages
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO vectors VALUES (?, ?)", [(stamp, vector.tobytes()) for vector in vectors]
        )
        self.stamps.add(stamp)

    def keep_only(self, stamps: Collection[str]) -> None:
        self._db.executemany(
            "DELETE FROM vectors WHERE stamp = ?", [(stamp,) for stamp in self.stamps.difference(stamps)]
        )

    def cosines(self, content: str) -> Cosines:
        return Cosines(self._vectors(), self._encoder.encode(content))

    def mean_of(self, contents: Sequence[str]) -> list[float]:
        return [
            round(float(part), 5)
            for part in numpy.mean([self._encoder.encode(content) for content in contents], axis=0)
        ]

    def compare_with(self, mean: list[float]) -> None:
        """Note how near each document is to some texts on average, which is how near it is to their mean."""
        self.usual_cosines = Cosines(self._vectors(), numpy.array(mean, "float32"))
