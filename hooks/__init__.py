"""Living inside a coding agent: its hooks, our plugin for it, and background calls to its model."""

from types import SimpleNamespace

# The launchers that earlier releases installed into each agent call `finder.install()` before they run a hook.
finder = SimpleNamespace(install=lambda: None)
