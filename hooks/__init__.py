"""Living inside a coding agent: its hooks, our plugin for it, and background calls to its model."""
