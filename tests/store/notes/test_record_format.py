from hypothesis import given

from compounded.store.core import kinds
from compounded.store.notes import record_format
from support.strategies import WORDS


@given(WORDS.filter(str.strip), WORDS)
def test_a_record_reads_back_exactly(description, outcome_text):
    kind = kinds.KINDS["task"]
    record = record_format.normalise(kind, {"id": "00", "description": description, "outcome": outcome_text})
    assert record_format.parse("projects/00000000/task/00/00.md", record_format.render(kind, record)) == record
