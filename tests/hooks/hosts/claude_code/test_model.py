import json

import pytest

from compounded.hooks.hosts.claude_code import model
from compounded.store.agents import calls
from support.machine import ROOT, write


@pytest.mark.parametrize("path", sorted((ROOT / "tests/data/headless").iterdir()), ids=lambda path: path.stem)
def test_no_captured_reply_passes_for_a_verdict(path):
    reply = json.loads(path.read_text())
    assert calls.failure_of(model.read_reply(json.dumps(reply)), "verdict")


@pytest.mark.parametrize(
    ("error", "advice"),
    [("Not logged in · Please run /login", "CLAUDE_CODE_OAUTH_TOKEN"), ("HTTP 404: refused", "skills.verifierModel")],
)
def test_doctor_explains_why_background_calls_fail(hooked, error, advice):
    assert advice not in hooked.ok("doctor")
    write(hooked.store / ".git/compounded/model.json", {"judge": {"last_error": error}})
    assert advice in hooked.ok("doctor")
