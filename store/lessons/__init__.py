"""Lessons and the inbox: all that waits for the person's decision.

A lesson goes from `requests` (what the model is asked) through `filing` (which suggestion it becomes) into the `inbox`,
and out again through `review`. `kinds` is the table of what can be suggested.
"""
