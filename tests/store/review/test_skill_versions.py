from support.model import Model


def cards(me):
    return [(row["kind"], row["change"]["name"]) for row in me.json("review", "list")]


def test_a_yes_trusts_a_proposal_and_clean_uses_bring_the_offer_to_stop_asking(me):
    me.propose("ship")
    assert cards(me) == [("skill", "ship")]
    me.ok("review", "accept", "--all")
    assert (me.skill("ship")["tier"], cards(me)) == ("trusted", [])
    for _ in range(3):
        me.ok("skill", "use", "ship")
    assert cards(me) == [("promotion", "ship")]
    me.ok("review", "accept", "--all")
    assert (me.skill("ship")["tier"], me.skill("ship")["pinned"]) == ("autonomous", False)


def test_a_no_rejects_the_proposal_and_undo_takes_both_back(me):
    me.propose("ship")
    me.ok("review", "list")
    me.ok("review", "dismiss", "--all")
    assert me.skill("ship")["tier"] == "rejected"
    me.ok("undo")
    assert (me.skill("ship")["tier"], cards(me)) == ("proposed", [("skill", "ship")])


def test_a_yes_to_the_agents_revision_gives_back_the_tier_and_answers_the_correction(me):
    me.propose("ship", "autonomous")
    me.env["CLAUDE_CODE_SESSION_ID"] = "s1"
    me.ok("skill", "correct", "ship", "--reason", "Sign it")
    me.propose("ship", body="Sign it too")
    candidate = next(row["id"] for row in me.json("review", "list") if row["action"] == "use candidate")
    me.ok("review", "accept", candidate)
    assert (me.skill("ship")["tier"], cards(me)) == ("autonomous", [])


def test_a_draft_that_fails_its_check_gives_way_to_the_persons_words(me):
    me.propose("ship", "trusted", body="Run the tests.")
    replies = ({"edits": [{"old": "Run the tests.", "new": "Sign."}]}, {"verdict": "FAIL", "reason_code": "other"})
    Model(me).answers(*({"structured_output": reply} for reply in replies))
    me.ok("skill", "correct", "ship", "--reason", "Sign it")
    me.settle()
    assert "Its check: FAIL" in me.ok("review", "list")
    me.ok("review", "accept", "--all")
    assert "Run the tests.\n\n## Corrections from the person\n\n- Sign it" in me.skill("ship")["content"]
    assert me.skill("ship")["tier"] == "trusted"
