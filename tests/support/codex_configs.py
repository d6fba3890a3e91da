"""Configs that Codex accepts, in the many ways that TOML lets people write them."""

import re

import tomli
import tomlkit
from hypothesis import strategies as st

_HOOK = '{ type = "command", command = "true" }'
_GROUP = f"{{ hooks = [{_HOOK}] }}"


def _group_tables(event):
    return f'[[hooks.{event}]]\n[[hooks.{event}.hooks]]\ntype = "command"\ncommand = "true" # Mine.\n'


# Each way to write a part: what stands before the first table, and the tables.
_SERVERS = [
    ("", []),
    ("mcp_servers = {}\n", []),
    ('mcp_servers = { docs = { command = "true", args = ["a=b"] } } # Inline.\n', []),
    ('mcp_servers = { docs.command = "true" }\n', []),
    ('mcp_servers.docs.command = "true"\n', []),
    ('"mcp_servers" . \'docs\' = { command = "true" }\n', []),
    ("", ['[mcp_servers]\ndocs = { command = "true" }\n']),
    ("", ['[mcp_servers.docs]\ncommand = "true"\n', '[mcp_servers.compounded-x]\ncommand = "true"\n']),
    ("", ['[mcp_servers.docs]\ncommand = "true"\n', '[mcp_servers.docs.env]\n"A=B" = "c"\n']),
    ("", ['[mcp_servers.compounded]\ncommand = "true"\n']),
]
_HOOKS = [
    ("", []),
    ("hooks = {}\n", []),
    (f"hooks = {{ Stop = [{_GROUP}], PreToolUse = [] }}\n", []),
    (f"hooks.Stop = [{_GROUP}]\n", []),
    (f"hooks.Stop = [\n  # First.\n  {_GROUP},\n  {_GROUP}, # Second.\n]\n", []),
    ("", ["[hooks]\nStop = []\n"]),
    ("", [f"[hooks]\nSessionStart = [{_GROUP}]\n", _group_tables("Stop")]),
    ("", [_group_tables("Stop"), _group_tables("PreToolUse"), _group_tables("Stop")]),
    ("", [f"[[hooks.PostToolUse]]\nmatcher = 'Bash'\nhooks = [{_HOOK}]\n"]),
    ("", ['[hooks.state."/srv/shop/.codex/config.toml:stop:0:0"]\ntrusted_hash = "sha256:00"\n']),
]
_TOP = [
    'model = "m"\n',
    "# A comment on [[hooks.Stop]].\n",
    'developer_instructions = """\n[mcp_servers.compounded]\ncommand = "x"\n"""\n',
    "tui.animations = false\n",
]
_TABLES = ['\n# The shop.\n[projects."/srv/shop"]\ntrust_level = "trusted"\n', "[history]\n\tmax_bytes = 1_000\n"]


@st.composite
def configs(draw):
    parts = [draw(st.sampled_from(_SERVERS)), draw(st.sampled_from(_HOOKS))]
    top = [start for start, _ in parts] + draw(st.lists(st.sampled_from(_TOP), unique=True))
    tables = [table for _, own in parts for table in own] + draw(st.lists(st.sampled_from(_TABLES), unique=True))
    source = "".join([*draw(st.permutations(top)), *draw(st.permutations(tables))])
    if draw(st.booleans()):
        source = source.rstrip("\n")
    return source.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


def each_way():
    """A few configs that between them have each way of writing servers and hooks."""
    for (servers, server_tables), (hooks, hook_tables) in zip(_SERVERS, _HOOKS, strict=True):
        yield "".join([servers, hooks, *server_tables, *hook_tables])


def untouched(source):
    return source


def _without_our_marks(source):
    return re.sub(r"(?m) # compounded$", "", source)


def _written_anew(source):
    return tomlkit.dumps(tomli.loads(source))


def _with_keys_in_our_tables(source):
    data = tomli.loads(source)
    if "bin/compounded" in (server := data["mcp_servers"]["compounded"])["command"]:
        server |= {"enabled": False, "tools": {"forget": {"approval_mode": "approve"}}}
    data["hooks"]["SessionEnd"][-1]["hooks"][0]["timeout"] = 3
    return tomlkit.dumps(data)


meddlers = st.sampled_from([untouched, untouched, _without_our_marks, _written_anew, _with_keys_in_our_tables])


def without_empty(table):
    """To Codex, an empty table or list is the same as none."""
    inner = {key: without_empty(value) if isinstance(value, dict) else value for key, value in table.items()}
    return {key: value for key, value in inner.items() if value not in ({}, [])}
