from support.machine import write
from support.rules import Agent


def test_a_session_shows_what_it_was_given_beside_what_it_taught(hooked):
    me = hooked
    me.ok("user", "add", "Metric units")
    me.ok("rule", "add", "go-errors", "Wrap errors", "--level", "advise", "--edit", "*.go")
    me.ok("rule", "add", "unused", "Never seen", "--level", "advise", "--edit", "*.rs")
    me.ok("note", "add", "The kestrel cluster is in Oslo", "--name", "kestrel")
    me.hook("SessionStart", "session-1", source="startup")
    Agent(me, "session-1").prompt("where is the kestrel cluster? PRIVATE")
    Agent(me, "session-1").write("a.go")
    me.ok("note", "add", "Taught", CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="session-1")
    found = me.json("show", "--session", "session-1")
    assert [(row["kind"], row["name"]) for row in found["given"]] == [
        ("preferences", "USER.md"),
        ("note", "kestrel"),
        ("rule", "go-errors"),
    ]
    assert all(row["version"] for row in found["given"])
    assert [entry["subject"] for entry in found["taught"]] == ["note(taught): Taught"]
    assert "PRIVATE" not in (me.store / ".git/compounded/given/session-1.jsonl").read_text()
    assert "last given just now, to the session session-1" in me.ok("why", "kestrel")
    assert "+Taught" in me.ok("diff", "session-1")
    assert "Taught" not in me.ok("show", "--at", "session-1")
    assert "Wrap errors" in me.ok("show", "--at", "session-1")


def test_plain_git_shows_names_authors_and_each_edit_once(me):
    me.repository(remote="https://example.com/team/Web_Shop.git")
    me.propose("deploy", "trusted", "Step one\nStep two\n")
    me.ok("note", "add", "By the agent", CLAUDECODE="1")
    assert "projects/web-shop-" in me.store_git("ls-files")
    assert me.store_git("log", "--author=agent", "--format=%s") == "note(by-the-agent): By the agent"
    assert me.store_git("log", "--author=upkeep", "--format=%s") == "store: create"
    before, path = me.store_git("rev-parse", "main"), me.store / "skills/.trusted/deploy/SKILL.md"
    write(path, path.read_text().replace("two", "three"))
    me.ok("skill", "demote", "deploy")
    changed = [
        line for line in me.store_git("diff", before).splitlines() if line[1:].startswith("Step") and line[0] != " "
    ]
    assert changed == ["-Step two", "+Step three"]


def test_a_merge_never_joins_two_texts_of_a_rule(pair):
    me, other = pair
    me.ok("rule", "add", "push", "Push often.", "--command", "git push")
    me.send_to(other)
    me.ok("rule", "edit", "push", "--text", "Never push.")
    other.ok("rule", "edit", "push", "--text", "Always push.")
    me.send_to(other)
    assert other.json("rule", "show", "push")["text"] == "Never push."
    other.ok("review", "accept", "--kind", "conflict", "--other")
    assert other.json("rule", "show", "push")["text"] == "Always push."


def test_a_checkout_brings_the_branchs_brief_once(hooked, feature):
    agent = Agent(hooked)
    hooked.hook("SessionStart", source="startup")
    assert "on feature" not in agent.prompt("go on")
    hooked.git("checkout", "feature")
    assert ["on feature" in agent.prompt("go on") for _ in range(2)] == [True, False]


def test_a_damaged_line_of_what_a_session_was_given_is_passed_over(me):
    me.ok("user", "add", "Be brief")
    me.hook("SessionStart", "session-1", source="startup")
    with (me.store / ".git/compounded/given/session-1.jsonl").open("a") as record:
        record.write('[1, 2, 3]\n[null, "USER.md", []]\n')
    assert [row["name"] for row in me.json("show", "--session", "session-1")["given"]] == ["USER.md"]
    assert "session-1" in me.ok("why", "USER.md")
