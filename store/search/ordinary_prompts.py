"""What an ordinary prompt in a project looks like. A word that is in every other prompt is no evidence."""

import zlib
from collections import Counter
from collections.abc import Callable

from ..core import files, text
from ..core.store import Store
from . import prompts, terms
from .ranking import Ordinary

MOST = 1500  # The newest prompts that count.
_SAMPLE = 100


def _file(store: Store, project: str, what: str) -> str:
    return store.cache(f"sessions/{what}-{zlib.crc32(text.encode(project)):x}.json")


def save(store: Store, project: str, typed: list[str]) -> None:
    """A prompt that is sent again and again, as by a script, counts once."""
    different = list(dict.fromkeys(prompts.clipped(prompt, 1200) for prompt in typed))
    holding = Counter(term for prompt in different for term in set(terms.stems(prompts.query_words(prompt))))
    common = {term: count for term, count in holding.items() if count > 1}
    store.save_local(_file(store, project, "words"), {"prompts": len(different), "holding": common})
    specific = sorted(filter(prompts.specific_terms, different), key=lambda prompt: zlib.crc32(text.encode(prompt)))
    store.save_local(_file(store, project, "sample"), {"prompts": specific[:_SAMPLE]})


def load(store: Store, project: str) -> Ordinary:
    saved = files.load(_file(store, project, "words"))
    return Ordinary(saved.get("prompts", 0), saved.get("holding", {}))


def mean_vector(store: Store, project: str, model: str, mean_of: Callable[[list[str]], list[float]]) -> list[float]:
    """Of a sample of the prompts. It is worked out again when their number has changed by a quarter."""
    path, count = _file(store, project, f"mean-{model}"), load(store, project).prompts
    saved = files.load(path)
    if abs(saved.get("prompts", 0) - count) * 4 > count:
        sample = files.load(_file(store, project, "sample")).get("prompts")
        saved = {"prompts": count, "mean": mean_of(sample) if sample else []}
        store.save_local(path, saved)
    return list(saved.get("mean", []))
