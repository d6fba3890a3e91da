import pytest

from compounded.store.skills import outcome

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


@pytest.mark.parametrize(
    "message",
    [
        "Nope, looks good",
        "No",
        "You broke it down nicely",
        "You missed nothing",
        "I told you it would work!",
        "No está mal",
        "That's not what I expected, it's even better!",
        "That didn't work last week but now it's fine",
        "That's wrong of me, sorry",
        "不对，是我搞错了",
        "違う、私の勘違いでした",
        "Translate to French: That's wrong.",
        "Still broken upstream, so keep the workaround",
        "It doesn't work on weekends by design",
        "That is wrong?",
        "No, go ahead",
        "no, use the default",
        "ありがとう。次は merge と rebase の違いを教えて",
        "間違ってたら教えてください",
        "違うファイルにも同じ変更をして",
        "Schreib einen Test für falsche Eingaben",
        "Wie mache ich einen Commit rückgängig?",
        "Añade un mensaje para la contraseña incorrecta",
        "加一个撤销按钮",
        "If that doesn't work, try again with sudo",
        'Show "that is wrong" under the field',
        "Check whether it is broken on Safari too",
        "The other job is still failing, look at that next",
        "Add a try again button",
        "why did you choose sqlite? just curious",
    ],
)
def test_a_message_that_may_be_no_complaint_never_demotes(message):
    assert outcome.judge(message) != "corrected"


@pytest.mark.parametrize(
    "message",
    ["No, that's wrong", "undo that", "That is not good", "Das ist falsch.", "違います。戻して", "不对，重来"],
)
def test_a_plain_complaint_is_one(message):
    assert outcome.judge(message) == "corrected"
