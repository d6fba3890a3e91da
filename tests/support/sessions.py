"""Shared by the tests of sessions."""

START = {"source": "startup"}
