"""Searching past sessions, and recall's gate on real prompts, measured through the command line.

python benchmarks/past_sessions.py EVAL_FOLDER MODEL_FOLDER [questions] [prompts] [speed], with absolute paths

Constants were chosen on the first, third, fifth row of each set and so on. The other rows are reported.
"""

import json
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import scratch
from months import sessions_in
from recall import import_notes, rows


def lay_out(sessions: dict[str, str]) -> Path:
    """As Claude Code would have left them, for the current folder."""
    folder = Path.home() / ".claude/projects" / re.sub(r"[\W_]", "-", str(Path.cwd()))
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["git", "init", "-q"], check=True)
    for name, content in sessions.items():
        (folder / f"{name}.jsonl").write_text(content, "utf-8")
    return folder


def questions(data: Path) -> None:
    lay_out(sessions_in(data / "sessions", Path.cwd()))
    for label, start in (("tuning", 0), ("held-out", 1)):
        asked, first, among = rows(data / "sessions/questions.jsonl")[start::2], 0, 0
        for row in asked:
            found = [
                hit["session"] for hit in json.loads(scratch.command("search", "--sessions", row["query"], "--json"))
            ]
            first, among = first + (row["session"] in found[:1]), among + (row["session"] in found[:5])
        print(f"Questions, {label} half: first {first}, among five {among}, of {len(asked)}")


def without_prompts(content: str, prompts: list[str]) -> str:
    """A transcript without the rows that hold the prompts to be asked, which a real history would not have yet."""
    starts = [json.dumps(prompt, ensure_ascii=escaped)[1:-1][:80] for prompt in prompts for escaped in (False, True)]
    long = [start for start in starts if len(start) > 25]
    lines = content.splitlines(keepends=True)
    return "".join(line for line in lines if '"assistant"' in line or not any(start in line for start in long))


def scores(asked: list[dict], answers: list[list[str]]) -> str:
    pairs = list(zip(asked, answers, strict=True))
    found = [len({*sent} & {*row["relevant"]}) / len(row["relevant"]) for row, sent in pairs if row["relevant"]]
    fits = [note in row["relevant"] + row["fine"] for row, sent in pairs for note in sent]
    fires = [bool(sent) for row, sent in pairs if not row["relevant"] + row["fine"]]
    return f"{statistics.mean(fires):.0%} | {statistics.mean(fits or [0]):.0%} | {statistics.mean(found):.2f}"


def prompts(data: Path) -> None:
    corpus, asked = rows(data / "real-prompts/corpus.jsonl"), rows(data / "real-prompts/queries.jsonl")
    import_notes(corpus, Path.home() / "notes")
    scratch.command("config", "set", "recall.model", sys.argv[2])
    typed, sessions = [row["query"] for row in asked], list(sessions_in(data / "sessions", Path.cwd()).items())
    print("| Past sessions | Stages | Half | False fires | Notes that fit | Recall@5 |")
    for count in (0, 5, 15, len(sessions)):
        lay_out({name: without_prompts(content, typed) for name, content in sessions[:count]})
        for stages, flags in (("words", []), ("both", ["--deep"])):
            lines = "".join(json.dumps({"query": prompt}) + "\n" for prompt in typed)
            output = scratch.command("recall", "--batch", *flags, stdin=lines).splitlines()
            answers = [[corpus[int(hit["name"])]["id"] for hit in json.loads(line)] for line in output]
            for label, start in (("tuning", 0), ("held-out", 1)):
                print(f"| {count} | {stages} | {label} | {scores(asked[start::2], answers[start::2])} |")


def _at_full_size(content: str) -> str:
    """The set's transcripts have lost their tools' output, which is most of a real one. This puts some back."""
    lines = []
    for row in map(json.loads, content.splitlines()):
        for block in row.get("message", {}).get("content", []):
            if isinstance(block, dict) and block.get("type") == "tool_result" and not block.get("is_error"):
                block["content"] = '    12\tif err := run("step"); err != nil {\n' * 220
        lines.append(json.dumps(row, separators=(",", ":")) + "\n")
    return "".join(lines)


def _seconds(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def speed(data: Path) -> None:
    sessions, program = sessions_in(data / "sessions", Path.cwd()), Path(sys.executable).with_name("compounded")
    scratch.command("config", "set", "autoBackup", "false")
    for name, content in sessions.items():
        folder = lay_out({name: _at_full_size(content)})
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    rate = megabytes / _seconds(program, "search", "--sessions", "refs")
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    print(f"Indexing {megabytes:.0f} MB: {rate:.0f} MB a second, in {memory:.0f} MB of memory")
    copies = [(f"{copy}-{name}", content) for copy in range(14) for name, content in sessions.items()]
    lay_out(dict(copies[: 2000 - len(sessions)]))
    _seconds(program, "search", "--sessions", "refs")
    asked = [row["query"] for row in rows(data / "sessions/questions.jsonl")]
    pairs = [
        (_seconds(program, "search", "--sessions", question), _seconds(sys.executable, "-c", "pass"))
        for question in asked
    ]
    search, base = map(statistics.median, zip(*pairs, strict=True))
    print(f"A search among 2,000 sessions: {search * 1000:.0f} ms, or {search / base:.1f} B")


if __name__ == "__main__":
    data = Path(sys.argv[1]).resolve()
    for measure in (questions, prompts, speed):
        if measure.__name__ in sys.argv[3:] or not sys.argv[3:]:
            with tempfile.TemporaryDirectory() as place:
                scratch.enter(Path(place).resolve())
                measure(data)
