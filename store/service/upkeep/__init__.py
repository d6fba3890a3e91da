"""What keeps the store whole between the changes that callers ask for. Only the service itself uses it."""
