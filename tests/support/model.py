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
_FILED = ("relation", "known", "kind", "text", "signs", "judge", "subject")
_PROGRAM = """#!{python} -IS
import json, sys
kind = "filing" if '"filed"' in str(sys.argv) else "script"
script = json.load(open({folder!r} + "/" + kind + ".json"))
with open({folder!r} + "/" + kind + ".jsonl", "a") as log:
    print(json.dumps(sys.stdin.read()), file=log)
json.dump(script[1:] or script, open({folder!r} + "/" + kind + ".json", "w"))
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
        self.files()

    def answers(self, *replies):
        """The last is repeated."""
        write(self.folder / "script.json", list(replies))
        write(self.folder / "script.jsonl", "")

    def files(self, *entries, jobs=()):
        """What every filing call answers. A lesson without an entry is filed as it was found."""
        write(self.folder / "filing.json", [{"structured_output": {"filed": entries, "jobs": jobs}}])
        write(self.folder / "filing.jsonl", "")

    def _sent(self, kind):
        self.machine.settle()
        return [json.loads(line) for line in (self.folder / f"{kind}.jsonl").read_text().splitlines()]

    @property
    def prompts(self):
        return self._sent("script")

    @property
    def filings(self):
        return self._sent("filing")

    def learn(self, rows, *lessons, session="past", jobs=()):
        """Have `learn` read one more session and find these in it. Returns what it suggests.

        A lesson can also hold keys of the entry that the filing call gives for it.
        """
        save(self.machine.home / f"sessions/{session}.jsonl", *rows)
        self.answers(found(*lessons))
        entries = [
            {"number": number, "relation": "new", "check": given.get("trigger", {}), **given}
            for number, given in enumerate(lessons, 1)
            if given.keys() & _FILED
        ]
        self.files(*entries, jobs=jobs)
        return self.machine.json("learn", "--transcripts", self.machine.home / "sessions")
