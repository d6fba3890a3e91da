"""Rules: loading them, and the record of what they did."""
