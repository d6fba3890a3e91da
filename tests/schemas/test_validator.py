"""Our check against the schemas, held to the jsonschema package."""

import re

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compounded import schemas
from compounded.schemas import outside
from compounded.store.core import config_format
from support.machine import ROOT

NAMES = sorted(path.stem for path in (ROOT / "schemas").glob("*.json"))
SCALARS = st.sampled_from([None, True, 0, 1, -1, 4, 256, 0.5, 2.0, 1.5, "", "x", "0" * 32, "a" * 40, "A" * 65])
ANYTHING = SCALARS | st.lists(SCALARS, max_size=6) | st.dictionaries(st.just("key"), SCALARS)
FITTING = {"string": "a" * 32, "integer": 4, "number": 0.5, "boolean": True, "object": {}, "array": []}


def parts(schema):
    yield schema
    below = [*schema.get("properties", {}).values(), *schema.get("allOf", [])]
    for part in [*below, *(schema[key] for key in ("items", "additionalProperties", "if", "then") if key in schema)]:
        yield from parts(part)


@st.composite
def nearly_valid(draw, schema):
    """A value that fits, with up to two fields changed or taken out."""
    rules = {
        key: rule for part in parts(schema) if "items" not in part for key, rule in part.get("properties", {}).items()
    }
    value = {
        key: draw(st.sampled_from(rule["enum"])) if "enum" in rule else FITTING.get(str(rule.get("type")))
        for key, rule in rules.items()
    }
    for key in draw(st.lists(st.sampled_from(sorted(rules)), max_size=2, unique=True)):
        value.pop(key) if draw(st.booleans()) else value.update({key: draw(ANYTHING)})
    return value


@given(st.data())
def test_it_agrees_with_jsonschema(data):
    for name in data.draw(st.lists(st.sampled_from(NAMES), min_size=5, max_size=5)):
        value = data.draw(nearly_valid(schemas.load(name)) | ANYTHING)
        errors = jsonschema.Draft202012Validator(schemas.load(name)).iter_errors(value)
        assert len(schemas.problems(name, value)) == len(list(errors))
        assert outside.problem(name, value) in (schemas.problems(name, value) or [None])


@pytest.mark.parametrize("name", NAMES)
def test_a_schema_uses_no_keyword_that_goes_unchecked(name):
    jsonschema.Draft202012Validator.check_schema(schemas.load(name))
    used = {keyword for part in parts(schemas.load(name)) for keyword in part}
    assert used <= schemas.KEYWORDS | {"$schema", "title", "description", "default", "local"}


def test_the_typed_settings_follow_the_schema():
    names = [re.sub("(?=[A-Z])|[.]", "_", key).lower() for key in config_format.keys()]  # noqa: SIM118
    assert names == list(config_format.Settings._fields)
