"""The index of memory, and ranking what it finds."""
