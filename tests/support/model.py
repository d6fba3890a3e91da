"""A `claude` on the PATH that answers background calls from a script, for tests that need no real client."""

import json
import sys

from support.machine import write
from support.transcripts import save

LINT = {
    "message": 1,
    "quote": "lint first",
    "lesson": "Run make lint before you commit.",
    "name": "lint-first",
    "form": "rule",
    "trigger": {"command": ["git commit"], "needs-command": ["make lint"]},
}
_PROGRAM = """#!{python} -IS
import json, sys
script = json.load(open({folder!r} + "/script.json"))
with open({folder!r} + "/prompts.jsonl", "a") as log:
    print(json.dumps(sys.stdin.read()), file=log)
json.dump(script[1:] or script, open({folder!r} + "/script.json", "w"))
print(json.dumps(script[0]))
"""


def found(*lessons):
    return {"structured_output": {"lessons": lessons}, "usage": {"input_tokens": 100}}


class Model:
    def __init__(self, machine):
        self.machine, self.folder = machine, machine.home / "model"
        write(
            machine.home / ".test-tools/claude", _PROGRAM.format(python=sys.executable, folder=str(self.folder)), 0o755
        )
        self.answers(found())

    def answers(self, *replies):
        """The last is repeated."""
        write(self.folder / "script.json", list(replies))
        write(self.folder / "prompts.jsonl", "")

    @property
    def prompts(self):
        self.machine.settle()
        return [json.loads(line) for line in (self.folder / "prompts.jsonl").read_text().splitlines()]

    def learn(self, rows, *lessons, session="past"):
        """Have `learn` read one more session and find these in it. Returns what it suggests."""
        save(self.machine.home / f"sessions/{session}.jsonl", *rows)
        self.answers(found(*lessons))
        return self.machine.json("learn", "--transcripts", self.machine.home / "sessions")
