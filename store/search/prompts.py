"""Reading a prompt as a query: which of its words matter, and how rare each is in the store."""

from functools import cache, lru_cache
from itertools import pairwise

from ..core import text
from . import fulltext, ranking, terms
from .connection import Database
from .ranking import NO_HISTORY, Ordinary, Query

MOST_TERMS = 24
_SHORT = 10
_TYPOS = 5
_GENERIC_WEIGHT = 0.6
# A pair of Chinese or Japanese letters that holds one of these is grammar, or straddles two words.
_PARTICLES = "的了是这那个么怎吗呢吧我你他们请帮把和はがをにでとのもへかすまるしてたくださいな"
# Words of nearly any request to a coding agent. They help to rank, but alone they are no reason to recall.
_GENERIC = """
across actually add again already alright always another answer anything ask back bad best better big bit branch
break broken bug call carry change changes check class clean code comment commit console continue cool correct
create current delete dev diff different done easy edit end enough error even every everything example explain fail
file find fine finish first fix folder fresh function get git give go going good got great hello help hey hi idea
import inside instead issue keep know last later latest leave left like line lint list little log long look loop lot
make many maybe mean merge message method mind mistake move much name need never new next nice note nothing ok okay
old one open option output part perfect plan pls point print problem proceed program project pull push put python
question quick read ready really remove rename repo request rerun rest result right run say script second see seem
set several short shorter show simple small something sorry sound start status step still stop stuff summarize sure
take tell test text thank thanks thing think three time today touch try two typo undo update use used using value
variable wait want way well whether without work write wrong yeah yes yet
"""


@cache
def _generic() -> frozenset[str]:
    return frozenset(terms.stems(_GENERIC.split()))


def clipped(prompt: str, most: int = 3000) -> str:
    """The two ends of a very long prompt, since the request is at one or the other."""
    return prompt if len(prompt) <= most else f"{prompt[: most * 2 // 3]} {prompt[-most // 3 :]}"


def query_words(prompt: str) -> list[str]:
    return [word for word in terms.words(text.encode(clipped(prompt)).decode()) if word not in terms.STOP]


def _is_specific(term: str) -> bool:
    if terms.is_unspaced(term):
        return not any(letter in _PARTICLES for letter in term)
    return len(term) > 1 and term not in _generic()


@lru_cache(maxsize=8)
def specific_terms(content: str) -> frozenset[str]:
    stems = terms.stems(query_words(content))
    return frozenset(term for term in stems if _is_specific(term))


def _respelled(db: Database, unknown: list[str]) -> dict[str, str]:
    """Correct words that occur nowhere to ones that do with two letters swapped, or a double letter mistaken."""
    meant = {}
    for word in [word for word in unknown if 4 <= len(word) <= 14 and word.isascii() and word.isalpha()][:_TYPOS]:
        splits = [(word[:at], word[at], word[at + 1], word[at + 2 :]) for at in range(1, len(word) - 1)]
        variants = [
            head + (first if first == second else second + first) + tail for head, first, second, tail in splits
        ]
        variants += [head + first + first + second + tail for head, first, second, tail in splits]
        stems = terms.stems(variants)
        if known := fulltext.frequencies(db, stems):
            meant[word] = variants[stems.index(max(known, key=known.__getitem__))]
    return meant


def mended(db: Database, prompt: str) -> str:
    """A query with its typing mistakes put right, as far as the store's words can tell."""
    words, specific = query_words(prompt), specific_terms(prompt)
    unknown = specific - fulltext.frequencies(db, sorted(specific)).keys() if len(specific) <= _SHORT else ()
    meant = _respelled(db, [word for word, stem in zip(words, terms.stems(words), strict=True) if stem in unknown])
    return " ".join(meant.get(word, word) for word in prompt.split())


def parse(db: Database, prompt: str, ordinary: Ordinary = NO_HISTORY) -> tuple[Query, dict[str, int]]:
    """The query, with typing mistakes mended, and how many documents hold each of its terms."""
    words, specific = query_words(prompt), specific_terms(prompt)
    stems = dict(zip(words, terms.stems(words), strict=True))
    found = fulltext.frequencies(
        db, sorted(dict.fromkeys(stems.values()), key=lambda term: term not in specific)[: 3 * MOST_TERMS]
    )
    if len(specific) <= _SHORT and (
        meant := _respelled(db, [word for word, stem in stems.items() if stem in specific - found.keys()])
    ):
        words = [meant.get(word, word) for word in words]
        specific = specific_terms(" ".join(words))
        found |= fulltext.frequencies(db, terms.stems(list(meant.values())))
    holding = dict(sorted(found.items(), key=lambda row: (row[1], row[0]))[:MOST_TERMS])
    total, size = fulltext.totals(db)
    # A few memories say little about which words are common, so a small store is weighed as if it held more.
    assumed = total + 10
    weights = {
        term: ranking.idf(assumed, count) * (1 if term in specific else _GENERIC_WEIGHT)
        for term, count in holding.items()
    }
    rarest = ranking.idf(assumed, max(1, total // 100))
    length = sum(0.5 if terms.is_unspaced(term) else 1 for term in specific)  # Pairs overlap: two make one word.
    in_order = terms.stems(words)
    query = Query(weights, specific, rarest, max(size, 1) / max(total, 1), total, length, ordinary)
    return query._replace(absent=frozenset(in_order).difference(found), pairs=frozenset(pairwise(in_order))), holding


def fits_hint(hint: str, prompt: str) -> bool:
    """Whether a skill's hint describes this task."""
    wanted = specific_terms(hint)
    return len(wanted & specific_terms(prompt)) >= max(min(2, len(wanted)), 0.25 * len(wanted), 1)
