"""The full-screen memory view, and editing a file in a terminal."""
