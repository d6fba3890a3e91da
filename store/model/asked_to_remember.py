"""Whether the person's own message asked for a line of USER.md. Only checksums of its words are kept."""

import re
import zlib

_LONGEST_MESSAGE = 1000  # A longer one is likely to hold pasted text, which is not the person's own.
_CUE = r"(?i)\bremember|\bprefer|from now on|going forward|in (?:the )?future|\bmemory\b|USER\.md|\buser add\b"
_FILLERS = {
    *("a", "an", "the", "i", "me", "my", "to", "of", "for", "in", "on", "is", "am", "are", "be", "that"),
    *("use", "uses", "using", "user", "person", "please"),
}
_NEGATION = r"(?i)\b(?:not?|never|without|avoid|stop)\b|n['’]t\b"


def _words(sentence: str) -> set[int]:
    """The words that carry its meaning, so that "I prefer pnpm" and "Prefers pnpm" are the same."""
    words = (word.strip(".-/") for word in re.findall(r"[\w./~$|-]+", sentence.casefold()))
    marks = {zlib.crc32(word.removesuffix("s").encode(errors="replace")) for word in words if word not in _FILLERS}
    return marks - {0} | ({0} if re.search(_NEGATION, sentence) else set())


def requests(message: str) -> list[list[int]]:
    """The words of each sentence of a message that speaks of remembering something."""
    if len(message) > _LONGEST_MESSAGE or not re.search(_CUE, message):
        return []
    own = re.sub(r"(?s)```.*?(?:```|\Z)|(?:^|\n)>[^\n]*", "", message)
    return [sorted(_words(sentence)) for sentence in re.split(r"(?<=[.!?])\s+|\n", own) if not sentence.endswith("?")]


def covers(asked: list[list[int]], line: str) -> bool:
    """Whether a line says nothing that one of the sentences did not, and negates only if that one did."""
    words = _words(line)
    return bool(words - {0}) and any(words <= {*said} and (0 in words) == (0 in said) for said in asked)
