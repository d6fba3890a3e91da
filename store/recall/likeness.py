"""How nearly two short texts have the same words."""

import re
from collections.abc import Collection
from functools import lru_cache

from compounded.store.index import terms

NEGATED = "!"


@lru_cache(maxsize=4096)
def gist(content: str) -> frozenset[str]:
    """The stems of a text, and a mark if it says no."""
    found = terms.stems([word for word in terms.words(content) if word not in terms.STOP and word != "never"])
    says_no = re.search(r"(?i)\b(?:no|not|never|cannot|dont)\b|n['’]t\b|^stop \w+ing\b", content)
    return frozenset([*found, *NEGATED] if says_no else found)


def overlap(one: Collection[str], other: Collection[str]) -> float:
    """How far two gists overlap, from 0 to 1. A text and its denial do not."""
    if (NEGATED in one) != (NEGATED in other):
        return 0
    return len(set(one).intersection(other) - {NEGATED}) / max(len({*one, *other} - {NEGATED}), 1)
