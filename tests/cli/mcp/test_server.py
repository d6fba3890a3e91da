import asyncio
import json
import re

import pytest
from mcp import Client, ClientSession, StdioServerParameters, stdio_client, types

from support.machine import TOKEN, skill_text
from support.transcripts import save, typed


def test_the_official_client_lists_and_calls_every_mcp_tool(me):
    key = me.json("task", "add", "existing")["id"]
    me.ok("rule", "add", "no-rm", "Keep files", "--command", "rm")
    past = me.config / "projects" / re.sub(r"[\W_]", "-", str(me.cwd)) / "past.jsonl"
    save(past, {**typed("Why are packed refs slow?"), "cwd": str(me.cwd)})
    calls = {
        "write_memory": ({"name": "tax", "content": "Round per night", "description": "Occupancy tax rounding"}, "tax"),
        "read_memory": ({"name": "tax"}, "Round per night"),
        "search_memory": ({"query": "night"}, "tax"),
        "search_sessions": ({"query": "packed refs"}, "Why are packed refs slow?"),
        "recall": ({"query": "how is occupancy tax rounded?"}, "Round per night"),
        "add_decision": ({"decision": "SQLite", "reasoning": "offline"}, "offline"),
        "add_task": ({"description": "new", "priority": "high"}, "high"),
        "add_pattern": ({"pattern": "flaky", "description": "at midnight"}, "frequency"),
        "add_knowledge": ({"key": "port", "value": "007"}, '"007"'),
        "update_record": ({"kind": "task", "id": key, "fields": {"status": "completed"}}, "completedAt"),
        "forget": ({"kind": "task", "id": key}, "existing"),
        "list_rules": ({}, "Keep files"),
        "list_records": ({"kind": "task"}, "new"),
        "propose_skill": ({"content": skill_text("deploy"), "hint": "a deploy"}, '"proposed"'),
    }

    async def talk():
        server = StdioServerParameters(command=me.program, args=["mcp"], env=me.env, cwd=me.cwd)
        async with stdio_client(server) as streams, ClientSession(*streams) as client:
            await client.initialize()
            assert {tool.name for tool in (await client.list_tools()).tools} == set(calls)
            for name, (arguments, expected) in calls.items():
                result = await client.call_tool(name, arguments)
                assert not result.is_error
                assert expected in result.content[0].text
                assert json.loads(result.content[0].text)
            unknown = await client.call_tool("add_task", {"description": "late", "dueDate": "2031-05-14"})
            assert unknown.is_error
            assert "no argument dueDate" in unknown.content[0].text
            words = (f"night {chr(97 + number % 26) * (3 + number // 26)}ing" for number in range(100))
            searches = await asyncio.gather(*(client.call_tool("search_memory", {"query": word}) for word in words))
            assert all("tax" in result.content[0].text for result in searches)
            assert (await client.call_tool("list_records", {"kind": "nonsense"})).is_error
            refused = await client.call_tool("add_task", {"description": TOKEN})
            assert refused.is_error
            assert "GitHub token" in refused.content[0].text
            assert TOKEN not in refused.content[0].text

    asyncio.run(talk())
    assert me.tasks() == ["new"]


def test_the_clients_root_is_the_project_and_lists_have_a_limit_and_an_object(me):
    for number in range(3):
        me.ok("task", "add", f"job {number}")

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=me.cwd.as_uri())])

    async def talk():
        server = StdioServerParameters(command=me.program, args=["mcp", "--limit", "2"], env=me.env, cwd="/")
        async with stdio_client(server) as streams, ClientSession(*streams, list_roots_callback=roots) as client:
            await client.initialize()
            return (await client.list_tools()).tools, await client.call_tool("list_records", {"kind": "task"})

    tools, result = asyncio.run(talk())
    assert len(listed := json.loads(result.content[0].text)) == 2
    assert result.structured_content == {"result": listed}
    hints = {tool.name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in tools}
    assert [hints[name] for name in ("recall", "add_task", "forget")] == [(True, False), (False, False), (False, True)]


@pytest.mark.parametrize("protocol", ["auto", "legacy"])
def test_the_clients_root_is_the_project_in_either_protocol(me, protocol):
    elsewhere = me.repository(me.home / "elsewhere")

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=me.cwd.as_uri())])

    async def talk():
        server = StdioServerParameters(command=me.program, args=["mcp"], env=me.env, cwd=elsewhere)
        async with Client(stdio_client(server), list_roots_callback=roots, mode=protocol) as client:
            await client.call_tool("add_task", {"description": "in the root"})

    asyncio.run(talk())
    assert me.tasks() == ["in the root"]
    assert me.tasks(cwd=elsewhere) == []


def test_no_tool_reads_another_projects_sessions_or_calls_an_overwrite_harmless(me):
    client_project = me.repository(me.home / "client")
    past = me.config / "projects" / re.sub(r"[\W_]", "-", str(client_project)) / "theirs.jsonl"
    save(past, {**typed("The wombat launch"), "cwd": str(client_project)})
    assert "wombat" in me.ok("search", "--sessions", "launch", cwd=client_project)

    async def talk():
        server = StdioServerParameters(command=me.program, args=["mcp"], env=me.env, cwd=me.cwd)
        async with stdio_client(server) as streams, ClientSession(*streams) as client:
            await client.initialize()
            asked = ({"query": "launch", "all_projects": True}, {"around": "theirs:1"})
            results = [await client.call_tool("search_sessions", arguments) for arguments in asked]
            return results, (await client.list_tools()).tools

    results, tools = asyncio.run(talk())
    assert ["the person's yes" in result.content[0].text for result in results] == [True, True]
    assert sorted(tool.name for tool in tools if tool.annotations.destructive_hint) == [
        *("add_knowledge", "forget", "update_record", "write_memory")
    ]
