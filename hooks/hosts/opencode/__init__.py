"""OpenCode, as of 1.19.5."""
