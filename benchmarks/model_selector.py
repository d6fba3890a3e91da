"""The model selector on the held-out half of the real prompts, with the words' own picks, through the hooks.

python benchmarks/model_selector.py EVAL_FOLDER OUT. Run it once to write the requests, and again when they have their
answers: `stand_in.py` says how those are given.
"""

import re
import sys
import tempfile
from pathlib import Path

import scratch
import stand_in
from past_sessions import scores
from recall import import_notes, rows

from support.machine import Machine

if __name__ == "__main__":
    data, out = (Path(argument).resolve() for argument in sys.argv[1:])
    corpus, asked = rows(data / "real-prompts/corpus.jsonl"), rows(data / "real-prompts/queries.jsonl")[1::2]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place:
        scratch.enter(Path(place, "nobody"))
        me = Machine(Path(place, "benchmark/me"))
        with me.inside():
            import_notes(corpus, me.home / "notes")
        for key, value in (("recall.selector", "model"), ("recall.semantic", "false"), ("skills.daily_cap", "100")):
            me.ok("config", "set", key, value)
        stand_in.install(me, out, waits=False)
        env = {"CLAUDE_PROJECT_DIR": str(me.cwd)}
        contexts = []
        for at, row in enumerate(asked):
            by_words = me.context("UserPromptSubmit", f"s{at}", env=env, prompt=row["query"])
            me.settle()
            call = {"tool_name": "Bash", "tool_input": {"command": "true"}}
            contexts.append(by_words + me.context("PostToolUse", f"s{at}", env=env, **call))
    answers = [[corpus[int(name)]["id"] for name in re.findall(r"\(note (\d+)", context)] for context in contexts]
    print(f"False fires | Notes that fit | Recall@5\n{scores(asked, answers)}")
