"""The formats and rules of the store, as types and pure functions."""
