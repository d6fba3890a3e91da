"""The git repository, its settings, and this machine's own state."""
