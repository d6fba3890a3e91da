"""Rules: their files, matching a call, deciding on it, replay and `check`."""
