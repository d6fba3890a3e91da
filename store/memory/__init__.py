"""Writing preferences, records, topics, sessions and projects."""
