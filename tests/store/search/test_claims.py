import pytest

from compounded.store.notes.similar_notes import relation


@pytest.mark.parametrize(
    ("newer", "older", "expected"),
    [
        ("For logging, we use Zap.", "Use zap for logging", "duplicate"),
        ("Rotate the staging databsae password", "rotate staging database password", "duplicate"),
        ("Fix the flaky login test soon", "Fix the flaky login test", "duplicate"),
        ("Switch from zap to slog", "Use zap for logging", "contradiction"),
        ("Replace Jest with Vitest", "Use Jest for unit tests", "contradiction"),
        ("Use slog for logging", "Use zap for logging", "contradiction"),
        ("Do not squash commits before merging", "Squash commits before merging", "contradiction"),
        ("Set the request timeout to 60s", "Set the request timeout to 30s", "contradiction"),
        ("Use Redis for sessions", "Use Redis for caching", ""),
        ("Move from Redis to Postgres for sessions", "Use Redis for caching", ""),
        ("Fix bug 124 in the parser module", "Fix bug 123 in the parser module", ""),
        ("Add retries to the billing client", "Add retries to the shipping client", ""),
        ("Switch from slog to zap", "Switch from zap to slog", "contradiction"),
        ("Prefer spaces over tabs", "Prefer tabs over spaces", "contradiction"),
        ("Copy the staging database to production", "Copy the production database to staging", ""),
        ("Run the migration after the deploy", "Run the migration before the deploy", ""),
        ("Chose zap for billing logging", "Use zap for logging in billing", "duplicate"),
        ("Use zap as the logging library", "Use zap for logging", "duplicate"),
    ],
)
def test_how_two_lines_are_related(newer, older, expected):
    assert relation(newer, older) == expected
