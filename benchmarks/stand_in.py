"""A `claude` whose answers come from a folder, where any model can stand in for it.

Each request is written there as KEY.request.json, and its answer is read from KEY.reply.json.
"""

import sys
from pathlib import Path

_PROGRAM = """#!{python} -IS
import hashlib, json, os, re, sys, time
system, schema = (sys.argv[sys.argv.index(flag) + 1] for flag in ("--system-prompt", "--json-schema"))
request = {{"system": system, "schema": json.loads(schema), "prompt": sys.stdin.read()}}
kind = request["schema"]["required"][0]
# Releases differ in what they put before the messages, and can share their answers.
material = request["prompt"].rpartition("<compounded-messages>")[2] if kind == "lessons" else request["prompt"]
material = re.sub(r"[^ ]*/benchmark/me", "~", material)  # The scratch home, whose start may be cut off.
path = {folder!r} + "/" + kind + "-" + hashlib.sha256(material.encode()).hexdigest()[:10]
if not os.path.exists(path + ".reply.json"):
    json.dump(request, open(path + ".part", "w"))
    os.replace(path + ".part", path + ".request.json")
while {waits} and not os.path.exists(path + ".reply.json"):
    time.sleep(0.2)
reply = json.load(open(path + ".reply.json")) if os.path.exists(path + ".reply.json") else {{kind: []}}
print(json.dumps({{"structured_output": reply}}))
"""


def install(me, folder: Path, waits: bool) -> None:
    """Unless it `waits`, a request that has no answer yet gets an empty one."""
    folder.mkdir(parents=True, exist_ok=True)
    program = me.home / ".test-tools/claude"
    program.write_text(_PROGRAM.format(python=sys.executable, folder=str(folder), waits=waits))
    program.chmod(0o755)
    me.ok("config", "set", "skills.model_timeout", "600")
