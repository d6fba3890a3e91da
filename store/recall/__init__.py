"""Choosing the memories that fit a prompt or open a session, and writing them out for a model."""
