from hypothesis import strategies as st

WORDS = st.text(st.characters(codec="utf-8"), max_size=30)


def values(*keys):
    """JSON values whose objects use the keys that a parser looks for."""
    leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | WORDS
    leaves |= st.sampled_from(["user", "tool_use", "text", "open", "trusted", "user-rejected"])
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner, max_size=6),
        max_leaves=12,
    )


@st.composite
def damaged(draw, value):
    """A JSON value with one part, at any depth, taken out or replaced."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    if not keys or draw(st.integers(0, 7)) == 7:
        return draw(values("type", "text", "id"))
    copy, key = value.copy(), draw(st.sampled_from(keys))
    if draw(st.integers(0, 5)) == 5:
        del copy[key]
    else:
        copy[key] = draw(damaged(value[key]))
    return copy
