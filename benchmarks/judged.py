"""How well a model judges diffs: python benchmarks/judged.py SET.json OUT

SET.json has `rules`, each a name and its words, and `changes`, each with `file`, `before`, `after` and the rule that it
`breaks`, or null. Each change is staged and given to `check --judge`. `stand_in.py` says how answers are given: run
this once to write the requests, which hold no label, and again to score the replies.
"""

import json
import sys
import tempfile
from pathlib import Path

import scratch
import stand_in

from support.machine import Machine, write


def score(me: Machine, changes: list[dict]) -> None:
    found, flagged = 0, 0
    for change in changes:
        me.commit(change["file"], change["before"] + "\n")
        write(me.cwd / change["file"], change["after"] + "\n")
        me.git("add", ".")
        names = {load["rule"] for load in json.loads(me.run("check", "--staged", "--judge", "--json").out)}
        found += change["breaks"] in names
        flagged += bool(names) and not change["breaks"]
        me.git("commit", "-m", "Judged")
    breaches = sum(bool(change["breaks"]) for change in changes)
    print(f"Breaches found: {found} of {breaches}. Clean diffs flagged: {flagged} of {len(changes) - breaches}")


if __name__ == "__main__":
    given, out = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]).resolve()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place:
        scratch.enter(Path(place, "nobody"))
        me = Machine(Path(place, "me"))
        me.repository()
        for name, words in given["rules"].items():
            me.ok("rule", "add", name, words, "--judge")
        stand_in.install(me, out, waits=False)
        score(me, given["changes"])
