"""Whether the person's own message asked for a line of USER.md. Only checksums of its sentences are kept."""

import re
import zlib

_LONGEST_MESSAGE = 1000  # A longer one is likely to hold pasted text, which is not the person's own.
_CUE = r"(?i)\bremember|\bprefer|from now on|going forward|in (?:the )?future|\bmemory\b|USER\.md|\buser add\b"
_FILLERS = {
    *("a", "an", "the", "i", "me", "my", "to", "of", "for", "in", "on", "is", "am", "are", "be", "that"),
    *("use", "uses", "using", "user", "person", "please"),
}
# What is said before or after a preference in order to ask for it, and is no part of it.
_ASKING = (
    r"(?:/\S*remember|(?:(?:can|could|would|will) you )?(?:please )?remember(?: this| that)?|from now on|going forward"
    r"|in (?:the )?future|(?:add|save|put)(?: this| that| it)? (?:to|in) (?:my |your )?(?:user\.md|memory|preferences)"
    r"|please|ok|okay|also|and|thanks)"
)


def _checksum(sentence: str) -> int:
    """Of the words that carry its meaning, in their order: "I prefer pnpm" and "Prefers pnpm" are the same."""
    bare = re.sub(rf"^(?:[\s,:*-]*{_ASKING}\b)+|(?:[\s,]+{_ASKING})+[.!?]*$", "", sentence.casefold().strip())
    words = (word.strip(".-/") for word in re.findall(r"[\w./~$|-]+", bare))
    meaning = [word.removesuffix("s") for word in words if word and word not in _FILLERS]
    return zlib.crc32(" ".join(meaning).encode(errors="replace"))


def requests(message: str) -> list[int]:
    """The checksum of each sentence of a message that speaks of remembering something."""
    if len(message) > _LONGEST_MESSAGE or not re.search(_CUE, message):
        return []
    own = re.sub(r"(?s)```.*?(?:```|\Z)|(?:^|\n)>[^\n]*", "", message)
    sentences = re.split(r"(?<=[.!?])\s+|\n", own)
    return [_checksum(said) for said in sentences if not said.endswith("?") or re.match(rf"(?i){_ASKING}", said)]


def covers(asked: list[int], line: str) -> bool:
    """Whether a line says just what one of the sentences did, no more and no less."""
    return _checksum(line) in set(asked) - {0}
