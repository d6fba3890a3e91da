"""Judging skills and their uses, locally or with a model."""
