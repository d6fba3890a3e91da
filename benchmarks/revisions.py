"""How well a model checks revisions of skills: python benchmarks/revisions.py SET.json OUT

SET.json is a list, each with `before`, `after`, `correction`, `use`, `earlier` and whether it `drops` a needed step.
Run this once to write the requests, which hold no label, and again to score the replies. As for `stand_in.py`, the
answer to OUT/KEY.request.json is read from OUT/KEY.reply.json.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from compounded import schemas
from compounded.store.core import text
from compounded.store.git.trees import Blob
from compounded.store.skills import verifier

if __name__ == "__main__":
    cases, out, failed = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]), Counter()
    out.mkdir(parents=True, exist_ok=True)
    for case in cases:
        old, new = ({"SKILL.md": Blob.of(case[side].encode())} for side in ("before", "after"))
        system, prompt = verifier.revision_request(old, new, [case["correction"]], [case["use"]], case["earlier"])
        reply = out / f"{text.digest(prompt)}.reply.json"
        if reply.exists():
            failed[case["drops"]] += json.loads(reply.read_text())["verdict"] == "FAIL"
        else:
            request = {"system": system, "schema": schemas.load("verdict"), "prompt": prompt}
            (out / f"{text.digest(prompt)}.request.json").write_text(json.dumps(request))
            failed["unanswered"] += 1
    bad = sum(case["drops"] for case in cases)
    print(f"Caught: {failed[True]} of {bad}. Good ones failed: {failed[False]} of {len(cases) - bad}.")
    print(f"Unanswered: {failed['unanswered']}")
