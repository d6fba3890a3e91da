"""Checking what comes from outside with jsonschema: imports, syncs, a model's replies, and all that `doctor` reads.

No hook imports this module. Both checks word a problem alike, and never repeat the value.
"""

from functools import cache
from typing import Any

from jsonschema import Draft202012Validator

from compounded import schemas


@cache
def _validator(name: str) -> Draft202012Validator:
    return Draft202012Validator(schemas.load(name))


def problem(name: str, value: Any) -> schemas.Problem | None:
    error = next(_validator(name).iter_errors(value), None)
    if error is None:
        return None
    path, instance = tuple(map(str, error.absolute_path)), error.instance
    if error.validator == "required":
        required: Any = error.validator_value
        return schemas.Problem((*path, next(key for key in required if key not in instance)), "is missing")
    part: Any = error.schema
    return schemas.Problem(path, next(schemas.complaints(part, instance), f"does not fit `{error.validator}`"))
