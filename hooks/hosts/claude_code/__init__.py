"""Claude Code. `adapter` is what the rest of compounded sees of it."""
