"""Static word vectors from the WordLlama package, kept in SQLite so that using them needs no numpy.

A vector is 256 bytes, one a dimension, offset by 128. Sums use one big integer with a 32-bit lane a dimension.
"""

import math
import operator
import os
import sys
from array import array
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache

from compounded.store.base import files
from compounded.store.index import sqlite
from compounded.store.repo.store import Store

SIZE = 256
_WEIGHTS = "wordllama/weights/l2_supercat_256.safetensors"
_TOKENS = "wordllama/tokenizers/l2_supercat_tokenizer_config.json"
_LONGEST_PIECE = 16
_MOST_WORDS = 1000
_SIGNS = bytes(48 + (value > 127) for value in range(256))


@cache
def package_folder() -> str | None:
    return next((folder for folder in sys.path if os.path.isfile(os.path.join(folder, _WEIGHTS))), None)


def build(store: Store) -> None:
    folder, path = package_folder(), store.cache("vectors.db")
    if not folder or os.path.exists(path):
        return
    import numpy

    with open(os.path.join(folder, _WEIGHTS), "rb") as file:
        file.seek(8 + int.from_bytes(file.read(8), "little"))
        weights = numpy.frombuffer(file.read(), "<f2").reshape(-1, SIZE).astype("f4")
    scales = numpy.abs(weights).max(axis=1) + 1e-9
    lanes = (numpy.rint(weights / scales[:, None] * 127) + 128).astype("u1")
    pieces = sorted(files.load(os.path.join(folder, _TOKENS))["model"]["vocab"].items())
    draft = f"{path}.{files.random_id()}{files.TEMPORARY}"
    db = sqlite.connect(draft)
    try:
        with db:
            db.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, scale INTEGER, lanes BLOB) WITHOUT ROWID")
            rows = (
                (piece, int(scales[row] * 100) + 1, lanes[row].tobytes())
                for piece, row in pieces
                if piece == piece.lower()
            )
            db.executemany("INSERT INTO pieces VALUES (?, ?, ?)", rows)
        os.replace(draft, path)
    finally:
        db.close()
        files.remove(draft)


class Embedder:
    def __init__(self, path: str) -> None:
        self._db = sqlite.connect(path)
        self._words: dict[str, tuple[int, int]] = {}

    def close(self) -> None:
        self._db.close()

    def _word(self, word: str) -> tuple[int, int]:
        """The weighted sum of the word's longest pieces, and the total weight."""
        if word not in self._words:
            rest, total, weight = f"▁{word}", 0, 0
            while rest:
                starts = [rest[:end] for end in range(1, min(len(rest), _LONGEST_PIECE) + 1)]
                query = (
                    f"SELECT * FROM pieces WHERE piece IN ({','.join('?' * len(starts))}) ORDER BY piece DESC LIMIT 1"
                )
                piece, scale, lanes = self._db.execute(query, starts).fetchone() or (rest[0], 0, bytes(SIZE))
                wide = bytearray(4 * SIZE)
                wide[::4] = lanes
                rest, total, weight = rest[len(piece) :], total + scale * int.from_bytes(wide, "little"), weight + scale
            self._words[word] = total, weight
        return self._words[word]

    def embed(self, words: list[str]) -> bytes | None:
        """A unit vector times 256, or None for text with no Latin words, of which the vectors know too little."""
        parts = [self._word(word) for word in words[:_MOST_WORDS] if word.isascii() and word.isalpha()]
        offset = 128 * sum(weight for _, weight in parts)
        sums = array("I", sum(total for total, _ in parts).to_bytes(4 * SIZE + 1, sys.byteorder)[: 4 * SIZE])
        values = [value - offset for value in sums]
        if not (length := math.hypot(*values)):
            return None
        return array("b", [max(-127, min(127, round(value * 256 / length))) for value in values]).tobytes()


@contextmanager
def opened(store: Store, wanted: bool = True) -> Iterator[Embedder | None]:
    """None without the `semantic` extra, or before the vectors have been built."""
    path = store.cache("vectors.db")
    if wanted and package_folder() and os.path.exists(path):
        with closing(Embedder(path)) as embedder:
            yield embedder
    else:
        yield None


def cosine(one: bytes, other: bytes) -> float:
    total: int = sum(map(operator.mul, array("b", one), array("b", other)))
    return total / 65536


def signature(vector: bytes) -> bytes:
    """One bit a dimension. The count of differing bits finds near vectors without multiplying."""
    return int(vector.translate(_SIGNS), 2).to_bytes(SIZE // 8, "big")
