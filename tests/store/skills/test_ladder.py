from hypothesis import given
from hypothesis import strategies as st

from compounded.store.core import clock
from compounded.store.skills import ladder
from compounded.store.skills.tiers import RUNGS

CLEAN, CORRECTED = {"type": "used", "outcome": "clean"}, {"type": "used", "outcome": "corrected"}
START = [{"type": "proposed"}, {"type": "verified", "base": "a"}]
REVISION = [{"type": "proposed", "version": "b"}, {"type": "verified", "version": "b", "base": "a"}]


def events(steps):
    defaults = {"version": "a", "session": "", "day": 0}
    steps = [{"id": f"{at:04}", "clock": at, **defaults, **step} for at, step in enumerate(steps)]
    return [{**step, "time": clock.iso(step["day"] * clock.DAY)} for step in steps]


def after(*steps):
    return ladder.fold("x", events([*START, *steps]))


def moved(tier, **more):
    return {"type": "moved", "to": tier, **more}


def test_use_three_and_use_ten_promote():
    assert [after(*[CLEAN] * uses).tier for uses in (2, 3, 9, 10)] == ["verified", "trusted", "trusted", "autonomous"]
    assert [ladder.progress(after(*[CLEAN] * uses))[1] for uses in (0, 2, 3, 9, 10)] == [3, 1, 7, 1, 0]


def test_a_correction_drops_one_tier_and_five_clean_uses_win_it_back():
    fallen = [*[CLEAN] * 10, CORRECTED]
    assert [after(*fallen, *[CLEAN] * uses).tier for uses in (0, 4, 5)] == ["trusted", "trusted", "autonomous"]


def test_three_corrections_drop_to_proposed_only_within_thirty_days():
    def third_on(day):
        return after(*[moved("autonomous"), CORRECTED] * 2, moved("autonomous"), {**CORRECTED, "day": day}).tier

    assert (third_on(29), third_on(31)) == ("proposed", "trusted")


def test_a_pin_holds_both_ways_but_not_against_the_person():
    pinned = {"type": "pinned"}
    assert after(pinned, *[CLEAN] * 12).tier == after(pinned, *[CORRECTED] * 4).tier == "verified"
    assert after(pinned, moved("trusted")).tier == "trusted"
    assert after(pinned, *[CLEAN] * 3, {"type": "unpinned"}, CLEAN).tier == "trusted"


def test_a_session_earns_one_clean_use():
    assert after(*[{**CLEAN, "session": "s"}] * 3).current.uses == 1


def test_a_revision_is_capped_and_on_trial_for_three_uses():
    revised = [moved("autonomous"), *REVISION]
    assert (after(*revised).live, after(*revised).tier) == ("b", "trusted")
    for uses, expected in ((2, ("a", "autonomous")), (3, ("b", "verified"))):
        skill = after(*revised, *[{**CLEAN, "version": "b"}] * uses, {**CORRECTED, "version": "b"})
        assert (skill.live, skill.tier) == expected


def test_of_two_concurrent_versions_one_becomes_the_candidate():
    skill = after(*({"type": "edited", "version": version, "base": "a"} for version in "bc"))
    assert (skill.live, skill.candidate) == ("b", "c")
    adopted = after({"type": "adopted", "version": "b", "to": "autonomous"})
    assert (adopted.live, adopted.candidate) == ("a", "b")


def test_a_candidate_takes_over_when_the_live_version_falls():
    skill = after(REVISION[0], CORRECTED)
    assert (skill.live, skill.tier, skill.candidate) == ("b", "proposed", "")
    assert after(REVISION[0], CORRECTED, {"type": "restored"}).live == "a"


def test_a_removal_spares_a_revision_that_it_did_not_see():
    assert after({"type": "removed"}).tier == "removed"
    assert after(*REVISION, {"type": "removed"}).live == "b"


def test_cancelling_a_cancellation_brings_the_event_back():
    undo = [moved("trusted"), {"type": "cancelled", "ids": ["0002"]}]
    assert (after(*undo).tier, after(*undo, {"type": "cancelled", "ids": ["0003"]}).tier) == ("verified", "trusted")


def steps(tiers):
    kinds = [
        "proposed",
        "edited",
        "verified",
        "rejected",
        "restored",
        "pinned",
        "unpinned",
        "removed",
        "approved",
        "moved",
    ]
    step = st.fixed_dictionaries(
        {
            "type": st.sampled_from(kinds + ["used"] * 8),
            "outcome": st.sampled_from(["clean"] * 6 + ["corrected"]),
            "version": st.sampled_from("aaabc"),
            "base": st.sampled_from("aabc"),
            "to": st.sampled_from(tiers),
            "clock": st.integers(0, 40),
            "day": st.integers(0, 90),
        }
    )
    return st.lists(step, min_size=10, max_size=70).map(lambda more: events([*START, *more]))


@given(steps([*RUNGS, "rejected"]), st.randoms())
def test_the_state_depends_on_the_set_of_events_only(history, random):
    shuffled = history + history[:5]
    random.shuffle(shuffled)
    skill = ladder.fold("x", shuffled)
    assert skill == ladder.fold("x", history)
    assert not skill.candidate or (skill.active and skill.versions[skill.candidate].tier == "proposed")


@given(steps(["proposed", "verified", "trusted", "rejected"]))
def test_only_content_that_earned_it_is_ever_autonomous(history):
    skill, clean = ladder.Skill("x", {}), dict.fromkeys("abc", 0)
    for event in ladder.effective(history):
        skill = ladder.step(skill, event)
        clean[event["version"]] += event["type"] == "used" and event["outcome"] == "clean"
        if skill.tier == "autonomous":
            assert skill.current.uses >= 10
            assert clean[skill.live] >= 5


def test_proposing_the_proven_text_again_does_not_cost_it_its_tier():
    trial = [moved("autonomous"), *REVISION, {"type": "proposed"}]
    failed = {**CORRECTED, "version": "b"}
    assert after(*trial, failed).tier == after(*trial, {"type": "restored"}).tier == "autonomous"
    assert after(*trial, {"type": "rejected"}, failed).tier == "verified"


def test_a_pin_ends_with_a_rejection_and_outlives_an_undone_version():
    assert not after({"type": "pinned"}, moved("rejected"), {"type": "proposed", "version": "b"}).pinned
    assert after({"type": "pinned", "version": "undone"}).pinned


def test_two_machines_that_promote_their_own_version_leave_one_as_the_candidate():
    proposals = [{"type": "proposed"}, {"type": "proposed", "version": "b"}]
    moves = [moved("trusted", base="a"), moved("trusted", version="b", base="b")]
    for order in (moves, moves[::-1]):
        skill = ladder.fold("x", events([*proposals, *order]))
        assert (skill.tier, {skill.live, skill.candidate}) == ("trusted", {"a", "b"})
