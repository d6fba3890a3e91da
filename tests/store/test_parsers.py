"""Whatever comes in, our parsers answer with a value or a refusal. FUZZ=long runs these for longer."""

import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compounded import schemas
from compounded.hooks.handlers import command_rules
from compounded.hooks.hosts.claude_code import model, transcripts
from compounded.hooks.learning import calls, outcome
from compounded.store.base import secrets, text
from compounded.store.base.errors import Refusal
from compounded.store.index import terms
from compounded.store.interop import bulk, cmem_import, upstream_formats
from compounded.store.model import documents, kinds, loose_yaml, record_format, topic_format
from support.machine import write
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
TASK_PATH = "projects/00000000/task/00/00.md"


@given(YAML | WORDS, st.sampled_from(["utf-8", "utf-16", "utf-8-sig"]))
def test_front_matter(front, encoding):
    data = f"---\n{front}\n---\nbody".encode(encoding)
    with contextlib.suppress(Refusal):
        parsed = documents.parse(data, "x")
        assert documents.parse(documents.render(parsed), "x") == parsed
        assert topic_format.parse("x.md", data).fields["description"] is not None
        assert "id" in record_format.parse(TASK_PATH, data)


@given(WORDS.filter(str.strip), WORDS)
def test_a_record_reads_back_exactly(description, outcome_text):
    kind = kinds.KINDS["task"]
    record = record_format.normalise(kind, {"id": "00", "description": description, "outcome": outcome_text})
    assert record_format.parse(TASK_PATH, record_format.render(kind, record)) == record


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
        assert isinstance(bulk.read(json.dumps([value]).encode(), "x"), list)
    with contextlib.suppress(Refusal):
        assert upstream_formats.read_archive(
            {upstream_formats.MANIFEST: b'{"archive_version": 1}', "skills.json": json.dumps([value]).encode()}
        )


@given(
    st.lists(
        values(
            "type",
            "message",
            "content",
            "text",
            "input",
            "name",
            "is_error",
            "toolDenialKind",
            "usage",
            "api_error_status",
            "subtype",
        ),
        max_size=4,
    ),
    st.binary(max_size=20),
)
def test_transcripts_and_model_replies(rows, noise):
    wrapped = [{"type": "user", "message": {"content": [row]}, "mark": "tool_use"} for row in rows]
    data = noise + b"\n" + "\n".join(map(json.dumps, rows + wrapped)).encode() + noise
    path = str(write(Path("transcript.jsonl").resolve(), data))
    assert len(transcripts.turn(path, 0).calls) <= 2 * len(rows) and isinstance(transcripts.account(path, 0), str)
    for row in rows:
        assert calls.failure_of(model.read_reply(json.dumps(row)), "verdict")


@given(
    WORDS
    | st.lists(
        st.sampled_from([*"'\"\\;|&<>$()`\n ", "compounded ", "trust ", "<<'E'\n", "\nE", "bash -c "]), max_size=12
    ).map("".join)
)
def test_free_text(words):
    assert outcome.judge(words) in ("clean", "corrected", "unclear")
    assert command_rules.judge(words, ["/store"]).decision in ("allow", "deny", None)
    assert secrets.redact(words) == words and all(terms.stems(terms.words(words)))
    assert not set(text.printable(words)) & set("\x1b\x07\r\x9b")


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


@pytest.mark.parametrize("cluster", ["👨‍👩‍👧", "🇯🇵", "e\u0301", "👍🏽"])
def test_a_cut_never_splits_a_cluster(cluster):
    for limit in range(1, 20):
        assert text.cut(cluster * 20, limit) == cluster * (limit // len(cluster))
