"""Bringing what an earlier release stored to today's format."""
