"""Memory that is months old."""

import contextlib
import time
from unittest import mock


@contextlib.contextmanager
def days_ago(days):
    real = time.time
    with mock.patch("time.time", lambda: real() - days * 86400):
        yield


def logging_story(me):
    """Three old decisions for zap, and last month's switch, which does not say what it is about."""
    olders = (
        ("Use zap for logging", "It is the fastest structured logging library"),
        ("Use zap as the logging library", "Structured fields and speed"),
        ("We use zap for logging in all services", "One logging library everywhere"),
    )
    for number, words in enumerate(olders):
        with days_ago(300 - 30 * number):
            me.ok("decision", *words)
    with days_ago(200):
        me.ok("decision", "Use Redis for caching", "It is there already")
        me.ok("decision", "Use Redis for sessions", "Workers share them")
    with days_ago(30):
        return me.json("decision", "Switch from zap to slog", "It is in the standard library now")
