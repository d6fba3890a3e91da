"""Shared by the tests of records."""

from support.machine import ROOT

PEER = ROOT / "tests/data/peers/claude-memory"
