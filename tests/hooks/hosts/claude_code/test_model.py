import json

import pytest

from compounded.hooks.hosts.claude_code import model
from compounded.hooks.learning import calls
from support.machine import ROOT


@pytest.mark.parametrize("path", sorted((ROOT / "tests/data/headless").iterdir()), ids=lambda path: path.stem)
def test_no_captured_reply_passes_for_a_verdict(path):
    reply = json.loads(path.read_text())
    assert calls.failure_of(model.read_reply(json.dumps(reply)), "verdict")
