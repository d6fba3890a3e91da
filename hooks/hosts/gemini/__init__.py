"""Gemini CLI, as of 0.72.0."""
