"""Shared by the tests of peers."""

from support.machine import ROOT

UPSTREAM, CMEM = (ROOT / "tests/data/peers" / name for name in ("compounded-v1", "claude-memory"))


KINDS = {
    "decision": "decisions",
    "pattern": "patterns",
    "task": "tasks",
    "session": "sessions",
    "knowledge": "knowledge",
}


def everything(me):
    return {plural: me.json(kind, "list", "--all") for kind, plural in {**KINDS, "summary": "summaries"}.items()}
