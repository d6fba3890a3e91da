"""The store as a git repository: running git, transactions, hand edits and repair."""
