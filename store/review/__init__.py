"""The inbox: finding lessons, filing them as suggestions, and deciding on those."""
