import contextlib

from hypothesis import given
from hypothesis import strategies as st

from compounded.store.core import documents
from compounded.store.core.errors import Refusal
from compounded.store.notes import note_format, record_format
from support.strategies import WORDS, values

YAML = st.lists(
    st.sampled_from(
        [
            *"-:#&*!|>[]{}'\",?%@ \t\n\n",
            "name",
            "description: ",
            "a: ",
            "!!int ",
            "<<: ",
            "007",
            "é",
            "---\n",
            "&x ",
            "*x",
        ]
    ),
    max_size=25,
).map("".join)


@given(YAML | WORDS, st.sampled_from(["utf-8", "utf-16", "utf-8-sig"]))
def test_any_front_matter_is_read_or_refused(front, encoding):
    data = f"---\n{front}\n---\nbody".encode(encoding)
    with contextlib.suppress(Refusal):
        parsed = documents.parse(data, "x")
        assert documents.parse(documents.render(parsed), "x") == parsed
        assert note_format.parse("x.md", data).fields["description"] is not None
        assert "id" in record_format.parse("projects/00000000/task/00/00.md", data)


@given(st.dictionaries(WORDS, values("a", "b"), max_size=4), st.sampled_from(["utf-8", "utf-16", "utf-8-sig"]))
def test_what_we_write_is_never_refused_and_reads_back(fields, encoding):
    document = documents.Document(fields, "body\n")
    assert documents.parse(documents.render(document).decode().encode(encoding), "x") == document


@given(st.text("ab #:'\"-é,[]", max_size=20), st.sampled_from(["\n", "\r\n"]))
def test_a_typed_description_is_never_refused_and_stays_whole(rest, newline):
    typed = f"Use{rest}".strip()
    data = newline.join(["---", f"description: {typed}", "---", "body"]).encode()
    assert documents.parse(data, "x") == ({"description": typed}, "body")
