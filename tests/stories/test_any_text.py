from hypothesis import given
from hypothesis import strategies as st

from compounded.hooks.events import command_rules
from compounded.store.core import secrets, text
from compounded.store.search import terms
from compounded.store.skills import outcome
from support.strategies import WORDS


@given(
    WORDS
    | st.lists(
        st.sampled_from([*"'\"\\;|&<>$()`\n ", "compounded ", "trust ", "<<'E'\n", "\nE", "bash -c "]), max_size=12
    ).map("".join)
)
def test_free_text(words):
    assert outcome.judge(words) in ("clean", "corrected", "unclear")
    assert command_rules.judge(words, lambda path: path.startswith("/store")).decision in ("allow", "deny", None)
    assert secrets.redact(words) == words
    assert all(terms.stems(terms.words(words)))
    assert not set(text.printable(words)) & set("\x1b\x07\r\x9b")
