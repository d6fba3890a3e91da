"""What the features need of a coding agent, and calls to its model."""
