import pytest

from compounded.store.base.errors import Refusal
from compounded.store.model import loose_yaml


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
