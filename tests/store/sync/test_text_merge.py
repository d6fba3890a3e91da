import pytest
from hypothesis import given
from hypothesis import strategies as st

from compounded.store.sync import text_merge
from compounded.store.sync.line_merge import has_words

MARKUP = ["## A", "## B", "### C", "  - nested", "| cell |", "```"]


LINES = st.lists(
    st.sampled_from(["- a", "- b", "- c", "# H", "", "some prose", "some prose!", *MARKUP]), max_size=8
).map(lambda lines: "".join(f"{line}\n" for line in lines))


@given(LINES, LINES, LINES)
def test_a_text_merge_is_symmetric_and_loses_no_new_line(base, ours, theirs):
    merged, conflicts = text_merge.merge(base, ours, theirs)
    assert (merged, conflicts) == text_merge.merge(base, theirs, ours)
    new = set(filter(has_words, (ours + theirs).splitlines())) - set(base.splitlines())
    assert new <= {*merged.splitlines(), *(other for _, other in conflicts)}


MERGES = [
    ("## A/a/## B/b/", "## A/a/x/## B/b/", "## A/a/## B/b/x/", "## A/a/x/## B/b/x/"),
    ("", "- Py/  - four/", "- Go/  - four/", "- Go/  - four/- Py/  - four/"),
    ("", "- Py/  - a/", "- Py/  - b/", "- Py/  - a/  - b/"),
    ("", "## A/### Steps/- a/", "## B/### Steps/- b/", "## A/### Steps/- a/## B/### Steps/- b/"),
    ("## Do/k/## Never/a/", "## Do/k/", "## Do/k/## Never/a/push/", "## Do/k/## Never/push/"),
    ("## A/a/## B/b/", "## B/b/## A/a/", "## A/a/a2/## B/b/", "## B/b/## A/a/a2/"),
    ("## A/a/b/", "## Z/a/b/", "## A/a/b/c/", "## Z/a/b/c/"),
    ("", "P:/| k |/|-|/| 1 |/", "Q:/| k |/|-|/| 2 |/", "P:/| k |/|-|/| 1 |/Q:/| k |/|-|/| 2 |/"),
    ("pnpm 8/b/c/", "b/c/pnpm 8/", "pnpm 9/b/c/", "b/c/pnpm 9/"),
    ("", "- same/- a/", "## Tools/- same/", "- a/## Tools/- same/"),
    ("## A/a/", "## Z/a/", "", "## Z/"),
    ("", "# Me/- same/", "# You/- same/", "# Me/# You/- same/"),
]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("x\n", "x\n\n## Do\n\n- b\n", "x\n\n## Never\n\n- a\n", "x\n\n## Do\n\n- b\n\n## Never\n\n- a\n"),
        ("", "## A\n- same\n", "## B\n- same\n", "## A\n- same\n## B\n- same\n"),
        ("", "# Me\n\n- a\n- b\n", "# Me\n\n- c\n- a\n", "# Me\n\n- c\n- a\n- b\n"),
        ("", "```sh\ncd\na\n```\n", "```sh\ncd\nb\n```\n", "```sh\ncd\na\n```\n```sh\ncd\nb\n```\n"),
        *(tuple(text.replace("/", "\n") for text in row) for row in MERGES),
    ],
)
def test_sections_and_code_blocks_stay_whole(base, ours, theirs, merged):
    assert text_merge.merge(base, ours, theirs) == text_merge.merge(base, theirs, ours) == (merged, [])
