"""Ranking past sessions for a question, and choosing the passage to show."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..core import text
from ..notes import recall_text
from ..search import prompts, terms
from .past_session import Line, PastSession
from .session_index import Match, SessionIndex

_POSTINGS = 4000  # The most that a search reads. The commonest words, which tell the least, are left out first.
_TURNS = 300
_SECOND_TURN = 0.2  # The share of its second best turn in a session's score.
_CHANGED_THE_FILE = 1.5
_EXCERPT = 300
_SHORT_QUESTION = 3
# They ask about a conversation, and are not what it was about.
_ASKING = frozenset(("talk", "talked", "discuss", "discussed", "session", "ago", "month", "week", "yesterday", "last"))


class Scope(NamedTuple):
    homes: Sequence[str]
    since: str = ""
    asking: str = ""  # The session that asks, which would find its own question.


class SessionHit(NamedTuple):
    session: PastSession
    turn: int
    line: Line  # The one that fits best.
    excerpt: str
    score: float


def _words(question: str) -> list[str]:
    words = prompts.query_words(question) or terms.words(question)
    return [word for word in words if word not in _ASKING] or words


def _phrases(index: SessionIndex, words: list[str]) -> list[str]:
    """The rarer words, and each pair of neighbours among them, which counts where they stand together."""
    counts = {word: index.holding(word, _POSTINGS) for word in list(dict.fromkeys(words))[: 2 * prompts.MOST_TERMS]}
    chosen, left = list[str](), _POSTINGS
    for word in sorted(filter(counts.get, counts), key=counts.__getitem__)[: prompts.MOST_TERMS]:
        if len(chosen) < 2 or counts[word] <= left:
            chosen.append(word)
            left -= counts[word]
    pairs = dict.fromkeys(pairwise(words))
    return chosen + [f"{first} {second}" for first, second in pairs if {first, second} <= set(chosen)]


def _best_line(lines: list[Line], question: str, path: str) -> Line:
    stems = terms.stems(_words(question))
    starts = [re.compile(rf"(?<![a-z]){re.escape(stem[: max(len(stem) - 1, 4)])}") for stem in dict.fromkeys(stems)]
    together = re.compile(r"\w*\W{0,3}".join(map(re.escape, stems[:_SHORT_QUESTION])))

    def fit(line: Line) -> float:
        if path and line.kind == "changed" and line.text.endswith(path):
            return len(starts) + 2
        lower = line.text.lower()
        found = sum(bool(start.search(lower)) for start in starts) + bool(together.search(lower))
        return found - (0.5 if line.kind in ("command", "changed", "read") else 0)

    return max(lines, key=fit)


def _best_turns(index: SessionIndex, question: str, scope: Scope, limit: int) -> dict[int, Match]:
    """Each session's best turn, with the session's score. A short question's very words come before all else."""
    words, turns = _words(question), dict[int, list[Match]]()
    exact = index.matching([" ".join(words)], *scope, _TURNS) if 1 < len(words) <= _SHORT_QUESTION else []
    loose = index.matching(_phrases(index, words), *scope, max(_TURNS, 30 * limit))
    top = loose[0].score if loose else 0
    for match in (*(match._replace(score=match.score + 2 * top) for match in exact), *loose):
        turns.setdefault(match.session, []).append(match)
    return {
        number: first._replace(score=first.score + _SECOND_TURN * sum(match.score for match in others[:1]))
        for number, (first, *others) in turns.items()
    }


def search(index: SessionIndex, question: str, scope: Scope, limit: int) -> list[SessionHit]:
    """Each session's best turn, best first. A path alone finds first the sessions that changed it, newest first."""
    best = _best_turns(index, question, scope, limit)
    paths = [word.strip("`'\"?,") for word in question.split() if re.search(r"\w[/.]\w", word)]
    path = paths[0] if paths and len(question.split()) > 1 else question.strip()
    changes = list({match.session: match for match in reversed(index.changing(path, *scope))}.values())
    changes.sort(key=lambda match: match.time, reverse=True)
    if path == question.strip():
        for match in changes:
            best.pop(match.session, None)
    else:
        changed, changes = best.keys() & {match.session for match in changes}, []
        best |= {number: best[number]._replace(score=best[number].score * _CHANGED_THE_FILE) for number in changed}
    hits = []
    for match in [*changes, *sorted(best.values(), key=lambda match: -match.score)][:limit]:
        session = index.by_number(match.session)
        (lines,) = index.turns(session.path, match.place, match.place)
        line = _best_line(lines, question, path)
        excerpt = text.one_line(recall_text.passage(line.text, question, _EXCERPT))
        if line.kind == "changed" and lines[0].kind == "typed":
            excerpt = f"Changed {excerpt}, for: {text.one_line(lines[0].text, _EXCERPT)}"
        hits.append(SessionHit(session, match.place, line, excerpt, match.score))
    return hits


def is_mentioned(index: SessionIndex, question: str, scope: Scope) -> bool:
    """Whether some turn has all the words that say what a question is about."""
    words = [word for word in prompts.query_words(question) if word not in _ASKING][: prompts.MOST_TERMS]
    return bool(words) and index.has_all(words, *scope)
