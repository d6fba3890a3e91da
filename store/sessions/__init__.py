"""Sessions: the state of the current one, where the work stood, and past conversations."""
