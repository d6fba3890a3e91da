"""How well a model finds lessons. SESSIONS is a folder with `transcripts.tar.gz` and `turns.jsonl`.

    python benchmarks/lessons.py write SESSIONS OUT   writes each exact request as OUT/NAME.request.json
    python benchmarks/lessons.py score SESSIONS OUT   scores the replies, each saved as OUT/NAME.reply.json
    python benchmarks/lessons.py memory SESSIONS      reads 100 and 1,000 transcripts, and gives the peak memory

Each request is built for an empty store, so none depends on another's reply.
"""

import json
import statistics
import sys
import tarfile
import tempfile
import tracemalloc
from pathlib import Path

import scratch

from compounded import schemas
from compounded.hooks import hosts
from compounded.store.core import secrets
from compounded.store.core.caller import Caller
from compounded.store.core.errors import Refusal
from compounded.store.review import reading
from compounded.store.review import requests as lesson_requests
from compounded.store.review.sources import Source
from compounded.store.rules import rule_format
from compounded.store.sessions import transcripts as logs
from compounded.store.workspace import Workspace


def requests(transcripts: list[Path]):
    for path in transcripts:
        for number, batch in enumerate(lesson_requests.batches(logs.user_messages(hosts.get().log, str(path)))):
            yield f"{path.stem}.{number}", lesson_requests.build(batch)


def write(transcripts: list[Path], _: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    tokens = {}
    for name, request in requests(transcripts):
        sent = {"system": request.instructions, "prompt": secrets.redact(request.prompt)}
        (out / f"{name}.request.json").write_text(json.dumps({**sent, "schema": schemas.load("lessons")}))
        tokens.setdefault(name.partition(".")[0], []).append(request.tokens)
    totals = [sum(sizes) for sizes in tokens.values()]
    cheap = sum(len(sizes) == 1 and sizes[0] < 4000 for sizes in tokens.values())
    print(f"{len(tokens)} sessions, {cheap} with one call of under 4,000 tokens; median {statistics.median(totals)}")


def _key(session: str, words: str) -> tuple[str, str]:
    return session, " ".join(words.split())[:80]


def _can_work(lesson: dict) -> bool:
    try:
        return bool(rule_format.build("rules/a.md", {k: v for k, v in lesson.get("trigger", {}).items() if v}, "a"))
    except Refusal:
        return False


def score(transcripts: list[Path], data: Path, out: Path) -> None:
    turns = [json.loads(line) for line in (data / "turns.jsonl").read_text().splitlines()]
    labelled = {_key(turn["id"].partition(":")[0], turn["text"]): turn["lesson"] != "none" for turn in turns}
    for half, chosen in (("All", transcripts), ("First half", transcripts[::2]), ("Second half", transcripts[1::2])):
        read, suggested, rules, unanswered = set(), [], [], 0
        for name, request in requests(chosen):
            keys = [_key(name.partition(".")[0], said.text) for said in request.messages]
            read.update(keys)
            path = out / f"{name}.reply.json"
            if not path.exists() or schemas.problem("lessons", reply := json.loads(path.read_text())):
                unanswered += 1
                continue
            kept = [
                lesson for lesson in reply["lessons"] if 0 < lesson["message"] <= len(keys) and lesson.get("sure") != 1
            ]
            suggested += [keys[lesson["message"] - 1] for lesson in kept]
            rules += [_can_work(lesson) for lesson in kept if lesson["form"] == "rule"]
        sessions = {path.stem for path in chosen}
        own = {key: is_lesson for key, is_lesson in labelled.items() if key[0] in sessions}
        lessons = {key for key, is_lesson in own.items() if is_lesson}
        print(
            f"{half}: {len(read & own.keys())} of {len(own)} labelled messages read, {unanswered} requests unanswered; "
            f"{len(lessons.intersection(suggested))} of {len(lessons)} lessons found; "
            f"{sum(key in lessons for key in suggested)} of {len(suggested)} suggestions are labelled lessons; "
            f"{sum(rules)} of {len(rules)} triggers can work"
        )


def memory(transcripts: list[Path], _: Path) -> None:
    for count in (100, 1000):
        sources = (Source(hosts.get(), str(transcripts[number % len(transcripts)])) for number in range(count))
        tracemalloc.start()
        cost = Workspace().read(Caller(), reading.estimate, sources)
        print(f"{cost}: peak {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    folders = [Path(argument).resolve() for argument in sys.argv[2:]]
    with tempfile.TemporaryDirectory() as place:
        scratch.enter(Path(place, "nobody"))
        with tarfile.open(folders[0] / "transcripts.tar.gz") as archive:
            archive.extractall(Path(place, "sessions"), filter="data")
        found = sorted(Path(place, "sessions").rglob("*.jsonl"))
        {"write": write, "score": score, "memory": memory}[sys.argv[1]](found, *folders)
