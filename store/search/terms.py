"""Turning text into search terms. Documents and prompts go through the same steps, so query syntax is only text."""

import re
import sqlite3
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import chain

STOP = frozenset(
    """a about above after again against all also am an and any are aren as at be because been before being below
    between both but by can cannot could couldn d did didn do does doesn doing don down during each else few for from
    further had hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its
    itself just let ll m may me might more most must my myself no nor not now of off on once only or other our ours
    ourselves out over own please re s same shall she should shouldn so some such t than that the their theirs them
    themselves then there these they this those through to too under until up us ve very was wasn we were weren what
    when where which while who whom why will with won would wouldn you your yours yourself yourselves""".split()  # noqa: SIM905
)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PARTS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
# The letters that Unicode does not take apart.
_STROKES = str.maketrans({"ß": "ss", **dict(zip("đĐłŁøØħĦı", "dDlLoOhHi", strict=True))})
_stems: dict[str, str] = {}


def is_unspaced(word: str) -> bool:
    return word[0] >= "\u3040" or "\u0e00" <= word[0] <= "\u0e7f"


def _plain(content: str) -> str:
    """The text without accents, and with runs of a script that has no spaces cut into overlapping pairs."""
    content = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", content))
    content = unicodedata.normalize("NFC", content).translate(_STROKES)
    if max(content, default=" ") < "\u0e00":
        return content
    pieces = re.split(f"([{_UNSPACED}]+)", content)
    pieces[1::2] = [" ".join(run[at : at + 2] for at in range(max(len(run) - 1, 1))) for run in pieces[1::2]]
    return " ".join(pieces)


@lru_cache(maxsize=50_000)
def _spellings(word: str) -> list[str]:
    if word.islower() and "_" not in word or word.istitle() and word.isalpha() and word[1:].islower():
        parts = [word]
    else:
        parts = re.findall(_PARTS, word) if word.isascii() else [part for part in word.split("_") if part]
    if len(parts) > 1:
        parts = [*parts, "".join(parts)]
    found = (part.lower() for part in parts)
    return [part for part in found if len(part) <= 60]


def words(content: str) -> list[str]:
    """Lower-case words. An identifier gives its parts, and their sum so that either spelling finds the other."""
    typed = re.findall(r"\w+", content if content.isascii() else _plain(content))
    return list(chain.from_iterable(map(_spellings, typed)))


_idle_stemmers: list[sqlite3.Connection] = []


def _take_stemmer() -> sqlite3.Connection:
    """One that no other thread is using."""
    with suppress(IndexError):
        return _idle_stemmers.pop()
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute("CREATE VIRTUAL TABLE words USING fts5(word, tokenize = 'porter ascii', content = '')")
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, 'instance')")
    return db


def stems(plain: list[str]) -> list[str]:
    """Porter stems, from SQLite's own stemmer."""
    if new := [word for word in set(plain).difference(_stems) if word.isascii() and word.isalpha()]:
        db = _take_stemmer()
        db.execute("INSERT INTO words (rowid, word) VALUES (1, ?)", (" ".join(new),))
        _stems.update({new[place]: stem for stem, place in db.execute("SELECT term, offset FROM stems")})
        db.rollback()
        _idle_stemmers.append(db)
    return list(map(_stems.get, plain, plain))
