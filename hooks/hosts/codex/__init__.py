"""Codex CLI, as of 0.177.3."""
