import contextlib
import json

from hypothesis import given

from compounded import schemas
from compounded.store.core import kinds
from compounded.store.core.errors import Refusal
from compounded.store.sync.importers import bulk, cmem_import, upstream_formats
from support.strategies import values


@given(
    values(
        "id",
        "name",
        "description",
        "priority",
        "status",
        "value",
        "alternatives",
        "frequency",
        "files",
        "key",
        "tasks",
        "state",
        "skill_md",
    )
)
def test_importers(value):
    for kind in kinds.KINDS.values():
        with contextlib.suppress(Refusal):
            for entry in cmem_import.entries({kind.plural: value}, kind) + cmem_import.entries(
                {kind.plural: [value]}, kind
            ):
                assert schemas.problem(kind.name, cmem_import.convert(kind, entry)) is None
    with contextlib.suppress(Refusal):
        assert isinstance(bulk.read(json.dumps([value]).encode(), "x", print), list)
    with contextlib.suppress(Refusal):
        assert upstream_formats.read_archive(
            {upstream_formats.MANIFEST: b'{"archive_version": 1}', "skills.json": json.dumps([value]).encode()}
        )
