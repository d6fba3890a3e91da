"""The command line, the terminal screen and the MCP server."""

import gc

import compounded.store  # noqa: F401  It explains an unsupported system, before another import fails on it.

# At Python's default threshold, collecting while click and the commands load costs half an interpreter start.
gc.set_threshold(100_000)
