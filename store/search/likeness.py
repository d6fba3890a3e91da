"""How nearly two short texts have the same words, in the same parts. Lessons, tidy and recall all go by this."""

import re
from collections.abc import Collection
from functools import lru_cache

from ..core import text
from . import terms

NEGATED = "!"
_ROLES = {
    **dict.fromkeys(("over", "instead", "than", "not", "never", "no", "without", "avoid"), "without"),
    **dict.fromkeys(("to", "into", "onto"), "to"),
    **{word: word for word in ("from", "before", "after", "with", "by", "for", "in", "on", "as")},
}
_OPPOSITES = ({"from", "to"}, {"before", "after"}, {"with", "without"})
_REACH = 3  # Words.


@lru_cache(maxsize=4096)
def gist(content: str) -> frozenset[str]:
    """The stems of a text, and a mark if it says no."""
    found = terms.stems([word for word in terms.words(content) if word not in terms.STOP and word != "never"])
    says_no = re.search(r"(?i)\b(?:no|not|never|cannot|dont)\b|n['’]t\b|^stop \w+ing\b", content)
    return frozenset([*found, *NEGATED] if says_no else found)


def overlap(first: Collection[str], second: Collection[str]) -> float:
    """How far two gists overlap, from 0 to 1. A text and its denial do not."""
    if (NEGATED in first) != (NEGATED in second):
        return 0
    return len(set(first).intersection(second) - {NEGATED}) / max(len({*first, *second} - {NEGATED}), 1)


@lru_cache(maxsize=4096)
def roles(content: str) -> frozenset[tuple[str, str]]:
    """The stems that follow a word such as "over", "from" or "before", each with the part that it gives them."""
    found, role, left = set(), "", 0
    for word in re.findall(r"[\w']+|[,;:]|\.\s", content[:2000].lower().replace("’", "'")):
        if word in _ROLES or word.endswith("n't"):
            role, left = _ROLES.get(word, "without"), _REACH
        elif not word[0].isalnum():
            left = 0
        elif left and word not in terms.STOP:
            found |= {(role, stem) for stem in terms.stems(terms.words(word))}
            left -= 1
    return frozenset(found)


def _have_swapped(
    first: Collection[tuple[str, str]], second: Collection[tuple[str, str]], shared: Collection[str]
) -> bool:
    ours, theirs = ({pair for pair in {*a} - {*b} if pair[1] in shared} for a, b in ((first, second), (second, first)))
    return any(a[0] == b[0] or (a[1] == b[1] and {a[0], b[0]} in _OPPOSITES) for a in ours for b in theirs)


def is_turned_round(first: str, second: str) -> bool:
    """Whether two texts give words that both have different parts, as "A over B" and "B over A" do."""
    return _have_swapped(roles(first), roles(second), gist(first) & gist(second))


def hashed(content: str) -> list[str]:
    """A text's gist and roles, from which it cannot be read back."""
    stems = [word if word == NEGATED else text.digest(word, size=5) for word in gist(content)]
    return sorted([*stems, *(f"{role}:{text.digest(stem, size=5)}" for role, stem in roles(content))])


def are_same_hashes(first: Collection[str], second: Collection[str]) -> bool:
    """Whether two results of `hashed` are of texts that differ only in their form."""
    ours, theirs = ({mark for mark in marks if ":" not in mark} for marks in (first, second))
    parts = ([mark.partition(":")[::2] for mark in marks if ":" in mark] for marks in (first, second))
    return bool(ours) and ours == theirs and not _have_swapped(next(parts), next(parts), ours)


def is_same(first: str, second: str) -> bool:
    return gist(first) == gist(second) != frozenset() and not is_turned_round(first, second)
