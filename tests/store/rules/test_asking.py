import pytest

from compounded.store.rules import asking, rule_format

RULE = rule_format.build(
    "rules/r.md", {"command": ["git commit"], "unless-asked": ["commit|コミット|커밋"]}, "When asked"
)


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ("commit", "yes"),
        ("ok, commit and push", "yes"),
        ("Looks good. Commit the frobnicator work", "yes"),
        ("Don't commit yet", "no"),
        ("fix the pre-commit hook", "no"),
        ("fix typo, commit", "yes"),
        ("Can you make a small commit for this?", "yes"),
        ("Please **do not** run `git commit`", "no"),
        ("Do NOT, under any circumstances, stage/commit this", "no"),
        ("Hold off on the commit", "no"),
        ("Why did the commit fail?", "unclear"),
        ("Maak geen commit van alles", "unclear"),
        ("Немој commit", "unclear"),
        ("commit yapma please", "unclear"),
        ("Bitte committen", "yes"),
        ("Bitte noch nicht committen", "no"),
        ("Bitte committen, aber nicht pushen", "unclear"),
        ("Não faça commit ainda", "no"),
        ("Ne fais pas de commit", "no"),
        ("Не делай commit", "no"),
        ("帮我commit一下", "yes"),
        ("先不要commit", "no"),
        ("この変更をコミットして", "yes"),
        ("まだコミットしないで", "no"),
        ("아직 커밋하지 마", "no"),
        ("jangan commit dulu", "unclear"),
        ("commit etme", "unclear"),
        ("älä commitoi vielä", "unclear"),
        ("Ask me before you stage and commit", "unclear"),
        ("I'll test it and commit myself", "no"),
        ("I'll be away, please commit when you are done", "yes"),
        ("Did you test and commit it?", "unclear"),
        ("Looks good, can you commit this?", "yes"),
        ("No more changes needed, commit it", "yes"),
        ("Do not, under any circumstances, commit it", "no"),
        ("Do not stage, commit the files, or push", "no"),
        ("Bitte erkläre den letzten Commit", "unclear"),
        ("Kannst du bitte die Änderungen committen?", "yes"),
        ("Por favor revisa el commit", "unclear"),
        ("Haz un commit, por favor", "yes"),
        ("请解释这个commit", "unclear"),
        ("このコミットを説明して", "unclear"),
        ("커밋해 줘", "yes"),
        ("commit it and I'll push it myself", "yes"),
        ("I'll review it later - commit it", "yes"),
        ("Let me know if anything fails and commit the rest", "yes"),
        ("Iterate until the build is green and commit", "yes"),
        ("Fix it and commit, ok?", "yes"),
        ("Do not stage the files, commit them, etc.", "no"),
        ("Mach mal einen Commit", "yes"),
        ("Por favor crea un commit", "yes"),
        ("コミットとプッシュして", "yes"),
        ("请把这些改动commit", "yes"),
        ("커밋하고 푸시해줘", "yes"),
    ],
)
def test_only_a_request_that_we_can_read_excuses_a_rule(message, answer):
    assert asking.asks_for(RULE, message) == answer
