"""The store's past: the log, `why`, and undo."""
