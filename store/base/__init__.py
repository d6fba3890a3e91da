"""Plumbing that knows nothing of memory: errors, text, times, files, limits and secrets."""
