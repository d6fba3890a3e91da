"""Which project and branch a folder is in."""
