"""Whether an agent finds the notes that it needs in the list that opens its session.

python benchmarks/note_list.py REAL_PROMPTS_FOLDER OUT

The first run writes OUT/request.json: the list, and every second prompt without its labels. A model that stands in for
the agent writes OUT/reply.json, with the names that it would read for each prompt by its number. The next run scores
those together with what recall sends unasked.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import scratch
from recall import rows

from compounded.hooks import hosts, main

if __name__ == "__main__":
    data, out = (Path(argument).resolve() for argument in sys.argv[1:])
    asked = rows(data / "queries.jsonl")[1::2]
    with tempfile.TemporaryDirectory() as folder:
        scratch.enter(Path(folder))
        (notes := Path(folder, "notes")).mkdir()
        for row in rows(data / "corpus.jsonl"):
            (notes / f"{row['id']}.md").write_text(
                f"---\ndescription: {json.dumps(row['title'])}\n---\n{row['text']}\n"
            )
        scratch.command("import", notes)
        started = main.answer(hosts.get(), "SessionStart", {"session_id": "s", "cwd": os.getcwd()})
        opening = json.loads(started)["hookSpecificOutput"]["additionalContext"]
        lines = "".join(json.dumps({"query": row["query"]}) + "\n" for row in asked)
        sent = [
            {hit["name"] for hit in json.loads(line)}
            for line in scratch.command("recall", "--batch", stdin=lines).splitlines()
        ]
    out.mkdir(exist_ok=True)
    request = {"context": opening, "prompts": {number: row["query"] for number, row in enumerate(asked)}}
    (out / "request.json").write_text(json.dumps(request, indent=1))
    print(f"The list has {len(opening)} characters.")
    if (out / "reply.json").exists():
        read = json.loads((out / "reply.json").read_text())
        had = [sent[number] | {*read.get(str(number), [])} for number in range(len(asked))]
        found = sum(len(own & {*row["relevant"]}) for own, row in zip(had, asked, strict=True))
        print(f"Needed notes read or sent: {found} of {sum(len(row['relevant']) for row in asked)}")
        print(f"Notes read a prompt: {sum(map(len, read.values())) / len(asked):.2f}")
