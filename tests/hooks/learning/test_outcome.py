import pytest

from compounded.hooks.learning import outcome

pytestmark = pytest.mark.usefixtures("in_session")


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("You forgot the lock file", "corrected"),
        ("Thanks, but that is not what I wanted", "corrected"),
        ("Add an undo button", "unclear"),
        ("great, now add tests", "clean"),
        ("the page is blank", "unclear"),
    ],
)
def test_the_local_rule(me, message, verdict):
    assert outcome.judge(message) == verdict == me.ok("debug", "outcome", stdin=message).strip()
