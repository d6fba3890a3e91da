from support.machine import write
from support.rules import Agent
from support.uses import gate


def test_a_fact_and_a_rule_can_belong_to_a_folder(hooked):
    me = hooked
    me.repository()
    web, api = (write(me.cwd / f"services/{name}/a", "").parent for name in ("web", "api"))
    me.ok("knowledge", "add", "port", "1")
    me.ok("knowledge", "add", "port", "3000", "--scope", "folder", cwd=web)
    assert "--scope folder" in me.run("knowledge", "add", "port", "2", cwd=api).err
    me.ok("knowledge", "add", "port", "8080", "--folder", "services/api")
    me.ok("knowledge", "add", "port", "3001", cwd=web)
    assert [me.ok("knowledge", "get", "port", cwd=place) for place in (web, api, me.cwd)] == ["3001\n", "8080\n", "2\n"]
    assert {row["value"] for row in me.json("knowledge", "list", cwd=web)} == {"2", "3001"}
    assert me.json("tidy") == []
    assert "not a folder" in me.refused("task", "add", "x", "--folder", "..")
    me.ok("rule", "add", "pnpm", "Use pnpm", "--command", "npm", "--edit", "**/*.lock", "--folder", ".", cwd=web)
    agent = Agent(me)
    assert [agent.bash(line) for line in ("npm i", "cd services/web && npm i", "cd services/web2; npm i")] == [
        "ran",
        "deny",
        "ran",
    ]
    assert [agent.write(f"services/{name}/a.lock") for name in ("web", "api")] == ["deny", "ran"]
    me.cwd = web
    assert agent.bash("npm ci") == "deny"


def test_a_skill_can_belong_to_a_project_and_search_can_span_them(hooked):
    me, elsewhere = hooked, hooked.repository(hooked.home / "elsewhere")
    me.repository()
    me.propose("deploy", "autonomous")
    me.ok("skill", "scope", "deploy", "project")
    copy = me.plugin / "learned/skills/deploy/SKILL.md"
    for folder, decision in ((elsewhere, "deny"), (me.cwd, "allow")):
        me.hook("SessionStart", cwd=str(folder))
        assert gate(me, "learned:deploy", cwd=str(folder)) == decision
        assert ("disable-model-invocation" in copy.read_text()) == (decision == "deny")
    me.ok("pattern", "Socket hang up", "Raise the keep-alive", cwd=elsewhere)
    assert me.json("search", "socket") == []
    assert [row["project"] for row in me.json("search", "socket", "--all-projects")] == ["elsewhere"]
