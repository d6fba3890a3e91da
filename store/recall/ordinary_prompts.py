"""What an ordinary prompt in a project looks like. A word that is in every other prompt is no evidence."""

from collections import Counter
from typing import NamedTuple

from compounded.store.base import files, text
from compounded.store.index import terms
from compounded.store.recall import prompts
from compounded.store.repo.store import Store

MOST = 1500  # The newest prompts that count.
_SAMPLE = 150


class Ordinary(NamedTuple):
    prompts: int
    holding: dict[str, int]  # How many of them hold each term that is in more than one.


def _file(store: Store, project: str, what: str) -> str:
    import zlib

    return store.cache(f"sessions/{what}-{zlib.crc32(text.encode(project)):x}.json")


def save(store: Store, project: str, typed: list[str]) -> None:
    """A prompt that is sent again and again, as by a script, counts once."""
    different = list(dict.fromkeys(prompts.clipped(one, 1200) for one in typed))
    holding = Counter(term for one in different for term in set(terms.stems(prompts.query_words(one))))
    common = {term: count for term, count in holding.items() if count > 1}
    store.save_local(_file(store, project, "words"), {"prompts": len(different), "holding": common})
    specific = [one for one in different if prompts.specific_terms(one)]
    store.save_local(_file(store, project, "sample"), {"prompts": specific[:: len(specific) // _SAMPLE + 1]})


def load(store: Store, project: str) -> Ordinary:
    saved = files.load(_file(store, project, "words"))
    return Ordinary(saved.get("prompts", 0), saved.get("holding", {}))


def sample(store: Store, project: str) -> list[str]:
    """Some of the prompts themselves."""
    found: list[str] = files.load(_file(store, project, "sample")).get("prompts", [])
    return found
