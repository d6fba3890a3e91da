"""Decoding, cleaning and cutting text. Pure functions."""

import codecs
import unicodedata

from .errors import Refusal

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CONTROLS = [
    *range(9),
    *range(11, 32),
    *range(127, 160),
    0x2028,
    0x2029,
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
]
_VISIBLE = {code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}" for code in _CONTROLS}
_JOINER = "\u200d"


def encoding_of(data: bytes) -> str:
    """UTF-8, unless a byte-order mark says otherwise."""
    return next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").removesuffix("\x1a")


def readable(data: bytes) -> str:
    """Any bytes as text, for scanning or showing. What this gives is never stored."""
    return _plain(data.decode(encoding_of(data), "replace"))


def decode(data: bytes, name: str) -> str:
    """A file's text, with LF line ends."""
    try:
        text = _plain(data.decode(encoding_of(data)))
    except UnicodeDecodeError as error:
        text = readable(data[: error.start]) + "\0"
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Refusal(f"{name.rstrip(',')} is not UTF-8 text at line {line}.", "save it as UTF-8.")
    return text


def encode(text: str) -> bytes:
    """UTF-8, with any lone surrogate replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def composed(text: str) -> str:
    """The text with each accented letter as one character, however it was typed or stored."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """A name as a disk compares it that ignores case and the form of accents."""
    return composed(text.casefold())


def printable(text: str) -> str:
    """Spell out the characters that could drive a terminal or reorder a line."""
    return encode(text.replace("\r\n", "\n").translate(_VISIBLE)).decode()


def one_line(text: object, width: int = 0) -> str:
    line = " ".join(printable(str(text)).split())
    if not width or len(line) <= width:
        return line
    cut = cluster_cut(line, width - 1)
    return (cut.rpartition(" ")[0] or cut) + "…"


def without_heading_marks(text: str) -> str:
    """A text without the # signs that make its first line a heading. Any other may be a comment or a name."""
    start = text.lstrip()
    return start.lstrip("#").lstrip(" ") if start.lstrip("#").startswith(" ") else start


def run_in(text: str, width: int) -> str:
    """Several lines as one, with a dot where each ended."""
    return one_line(
        " · ".join(filter(None, map(str.strip, without_heading_marks(text[: 4 * width]).splitlines()))), width
    )


def bullet(text: str) -> str:
    """An item of a Markdown list that keeps its lines, as a code example needs."""
    first, *rest = printable(text).strip().split("\n")
    return "\n".join([f"- {first.rstrip()}", *(f"  {line}".rstrip() for line in rest)])


def _extends(text: str, at: int) -> bool:
    """Whether the character at this place belongs to the cluster before it."""
    code = ord(text[at])
    if 0x1F1E6 <= code <= 0x1F1FF:
        start = at
        while start and 0x1F1E6 <= ord(text[start - 1]) <= 0x1F1FF:
            start -= 1
        return (at - start) % 2 == 1
    return (
        _JOINER in text[at - 1 : at + 1]
        or unicodedata.category(text[at]).startswith("M")
        or 0x1F3FB <= code <= 0x1F3FF
        or 0xE0020 <= code <= 0xE007F
        or 0x1160 <= code <= 0x11FF
    )


def cluster_cut(text: str, limit: int) -> str:
    end = max(limit, 0)
    while 0 < end < len(text) and _extends(text, end):
        end -= 1
    return text[:end]


def cut(text: str, limit: int) -> str:
    """The first `limit` characters at most, ending at a whole line unless that gives up more than half of them."""
    if len(text) <= limit:
        return text
    end = text.rfind("\n", 0, max(limit, 0) + 1)
    return text[:end] if end > limit // 2 else cluster_cut(text, limit)


def digest(*parts: str, size: int = 12) -> str:
    import hashlib  # Loading OpenSSL takes 2 ms, and most hooks hash nothing.

    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:size]


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def nearest(word: str, choices: list[str], likeness: float = 0.5) -> str | None:
    import difflib

    close = difflib.get_close_matches(word, choices, 3, likeness)
    return min(close, key=lambda choice: sorted(choice) != sorted(word), default=None)  # Swapped letters come first.


def some(names: list[str], most: int = 5, width: int = 80) -> str:
    """The first few of a list, for a message."""
    shown = ", ".join(one_line(name, width) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def both_ends(lines: list[str], most: int) -> str:
    return "\n".join(lines if len(lines) <= most else [*lines[: most // 2], "…", *lines[-most // 2 :]])


def opens_with(body: str, title: str) -> bool:
    """Whether a title only repeats the start of its text, so that showing both would say it twice."""
    start, title = body.strip()[:1000].lstrip("# "), one_line(title).removesuffix("…")
    if len(title) < 30:  # The key `api` is not repeated by the value `api.example.com`.
        return one_line(start.partition("\n")[0]) == title
    return one_line(start).startswith(title)
