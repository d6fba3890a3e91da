import pytest

from compounded.store.core import loose_yaml
from compounded.store.core.errors import Refusal


@pytest.mark.parametrize(
    "source",
    [
        "a: &a [x, x, x, x, x, x, x, x, x]\n"
        + "".join(f"{new}: &{new} [{f'*{old}, ' * 9}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)),
        "a: " + "[" * 100 + "]" * 100,
        "a: &a [*a]",
    ],
    ids=["aliases", "nesting", "recursion"],
)
def test_yaml_bombs_are_refused(source):
    for read in (loose_yaml.load, loose_yaml.front_matter):
        with pytest.raises(Refusal, match="limit"):
            read(source, "x")


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("origin: review of #481 by billing", "review of #481 by billing"),
        ("origin: PR #481", "PR #481"),
        ("channel: #deploys", "#deploys"),
        ("description: Use when\nasked to deploy. Examples:\n  - ship", "Use when asked to deploy. Examples: - ship"),
        ("origin: billing  # a remark", "billing"),
        ("type: feedback #remark", "feedback"),
        ("hidden: true #remark", True),
        ("examples:\n  - what is in PR #481\n  - error: no such table", ["what is in PR #481", "error: no such table"]),
        ("metadata:\n  ticket: see #12\n  n: 1", {"ticket": "see #12", "n": 1}),
        ("metadata:\n  text: |\n    - see #12", {"text": "- see #12\n"}),
        ("argument-hint: [environment] [tag]", "[environment] [tag]"),
        ("argument-hint: [file]", "[file]"),
        ("usage: [a] or [b]", "[a] or [b]"),
        ("tags: [a, b]  # a remark", ["a", "b"]),
    ],
)
def test_a_value_is_read_as_it_was_meant(typed, value):
    assert list(loose_yaml.front_matter(typed, "x").values()) == [value]
