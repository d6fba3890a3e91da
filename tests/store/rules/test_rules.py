import pytest

from compounded.store.api import Memory
from support.history import holds
from support.machine import write
from support.rules import LINT_FIRST, Agent


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--level", "remind"), "no trigger"),
        (("--edit", "adr-[0-9]+.md"), "must be a glob"),
        (("--edit", "*.py", "--adds", "print("), "not a regular expression"),
        (("--command", "git", "--adds", "x"), "`adds` without `edit`"),
        (("--command", "git (push|pull)"), "plain words"),
        (("--edit", r"\.py$"), "must be a glob"),
        (("--stop", "--matches", "x"), "a stop does not have"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(me, flags, cause):
    assert cause in me.refused("rule", "add", "one", "Text", *flags)
    assert me.json("rule", "list") == []


def test_a_rule_is_memory(me):
    path = me.json("rule", "add", *LINT_FIRST)["path"]
    assert "already a rule" in me.refused("rule", "add", "lint-first", "Other", "--stop")
    me.ok("rule", "level", "lint-first", "block")
    assert me.json("why", "lint-first")[0]["subject"] == "rule(lint-first): remind -> block"
    assert "since-edit" not in me.json("rule", "edit", "lint-first", "--since-edit", "")
    me.ok("rule", "delete", "lint-first")
    me.ok("undo")
    write(
        me.store / path,
        "\ufeff---\r\nLevel: Ask\r\ncommand: git commit\r\nneeds_command: make lint\r\n---\r\nBy hand\r\n",
    )
    with me.inside():
        assert [(row["level"], row["text"], row["needs-command"]) for row in Memory().list_rules()] == [
            ("ask", "By hand", ["make lint"])
        ]
    me.ok("dashboard", me.home / "page.html")
    assert "By hand" in (me.home / "page.html").read_text()
    me.assert_sound()


def test_two_machines_changes_to_a_rule_are_merged(pair):
    me, other = pair
    for arguments in (LINT_FIRST, ("gone", "Goes", "--stop", "--global")):
        me.ok("rule", "add", *arguments)
    assert me.send_to(other)["rules"] == 2
    me.ok("rule", "level", "lint-first", "block")
    me.ok("rule", "delete", "gone")
    other.ok("rule", "edit", "lint-first", "--text", "Lint, please")
    me.send_to(other)
    assert [(row["level"], row["text"]) for row in other.json("rule", "list")] == [("block", "Lint, please")]


def test_someone_elses_rule_waits_for_review_and_weakens_none(pair):
    me, other = pair
    for machine, level in ((me, "remind"), (other, "block")):
        machine.ok("rule", "add", "no-mv", "Keep names", "--command", "mv", "--level", level)
    me.ok("rule", "add", "no-rm", "Keep files", "--command", "rm", "--level", "block")
    me.ok("export", me.home / "share.bundle", "--project")
    said = other.run("import", me.home / "share.bundle").err
    assert "no-rm holds once you accept it" in said
    assert other.json("rule", "show", "no-mv")["level"] == "block"
    assert Agent(other).bash("rm x") == "ran"
    other.ok("review", "accept", "--kind", "shared")
    assert "differs" not in other.run("import", me.home / "share.bundle").err.replace("no-mv differs", "")
    assert Agent(other).bash("rm x") == "deny"


def test_a_rule_can_be_purged(me):
    me.ok("rule", "add", "hush", "Never mention Otterpass", "--stop")
    assert "Otterpass" in Agent(me).stop()
    me.ok("purge", "hush", "--yes")
    assert holds(me, "Otterpass") == []
    assert not Agent(me).stop()
