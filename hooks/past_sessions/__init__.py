"""The agents' past sessions: keeping their index current, and searching it."""
