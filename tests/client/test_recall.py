import json
import re
import sys

import pytest

from support.machine import write
from support.mock_api import call, say


@pytest.fixture
def wheel_python():
    """One that has the `semantic` extra."""
    return sys.executable


def test_a_paraphrase_a_file_and_a_failure_each_bring_their_note_once(host, sentence_model):
    cited = write(host.cwd / "cart.py", "x")
    host.topic(
        "retry", "Payments can be charged twice", "Send an idempotency key so a card is not debited again. NOTE1"
    )
    host.topic("rounding", "Totals", "Round half to even. NOTE2", "--file", cited)
    host.ok("pattern", "Connection slots run out", "OperationalError: remaining slots are reserved. NOTE3")
    host.ok("config", "set", "recall.model", sentence_model)
    host.ok("recall", "--deep", "prepare")
    settings = host.config / "settings.json"
    write(settings, {**json.loads(settings.read_text()), "permissions": {"allow": ["Bash"]}})
    write(host.cwd / "check", "echo OperationalError: remaining connection slots are reserved; exit 1")
    steps = [call("Read", file_path=str(cited)), call("Bash", command="sh check")]
    host.turn("can a payment be billed twice?", *steps * 2, say("done"))
    first, last = (json.dumps(host.api.requests[at]) for at in (0, -1))
    assert re.findall(r"NOTE\d", first) == ["NOTE1"]
    assert [last.count(f"NOTE{number}") for number in (1, 2, 3)] == [1, 1, 1]
