"""Very large stores and repositories: python benchmarks/scale.py [topics] [skills] [branches]"""

import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import scratch
import stores

from compounded.store.core import documents
from compounded.store.core.store import Store
from compounded.store.git import transaction
from compounded.store.git.commits import CommitMessage
from compounded.store.git.trees import Blob
from support.machine import Machine, wait_for_background


def topics(tx: transaction.Transaction, chance: random.Random) -> list:
    def one(number: int) -> tuple[CommitMessage, dict]:
        fields = {"name": f"note-{number}", "description": stores.sentence(chance, 10), "type": "user"}
        content = documents.render(documents.Document(fields, stores.sentence(chance, 150) + "\n"))
        return CommitMessage("topic-write", f"topic(note-{number})"), {f"topics/note-{number}.md": Blob.of(content)}

    return [one(number) for number in range(20_000)]


def skills(tx: transaction.Transaction, chance: random.Random) -> list:
    each = [stores.skill_steps(chance, tx, f"skill-{number}", 13) for number in range(2000)]
    return [step for row in zip(*each, strict=True) for step in row]


def restore(fill: Callable, folder: Path) -> None:
    me = Machine(folder / "me")
    me.ok("config", "set", "autoBackup", "false")
    with me.inside(), transaction.begin(Store()) as tx:
        tx.commit_all(fill(tx, random.Random(0)))
    wait_for_background(me.home, 3600)
    head, commits, started = me.store_git("rev-parse", "main"), me.commits(), time.perf_counter()
    size = Path(me.json("backup")["file"]).stat().st_size
    print(
        f"{fill.__name__}: {commits:,} commits, {size / 2**20:.0f} MB, written in {time.perf_counter() - started:.0f} s"
    )
    wait_for_background(me.home, 3600)
    shutil.rmtree(me.store)
    started = time.perf_counter()
    me.ok("backup", "restore")
    seconds = time.perf_counter() - started
    assert me.store_git("rev-parse", "main") == head and me.store_git("status", "--porcelain") == ""
    print(f"{fill.__name__}: restored whole in {seconds:.0f} s")
    wait_for_background(me.home, 3600)


def repository(home: Path, open_branches: int) -> Machine:
    """50,000 commits, with branches cut from all along them."""
    me = Machine(home)
    commit = "commit refs/heads/{}\nmark :{}\ncommitter B <b@example.com> {} +0000\ndata 1\nc\n{}M 644 inline {}\n"
    parts = [commit.format("main", n, 16 * 10**8 + n * 999, "", f"d{n % 30}/f") for n in range(1, 50_001)]
    for n in range(1, open_branches + 1):
        parts.append(commit.format(f"topic-{n}", 50_000 + n, 17 * 10**8, f"from :{n * 490}\n", f"b{n}"))
    script = "".join(f"{part}data 7\n{number:06}\n\n" for number, part in enumerate(parts))
    me.git("init")
    subprocess.run([scratch.GIT, "fast-import", "--quiet"], input=script.encode(), cwd=me.cwd, env=me.env, check=True)
    me.ok("install")
    me.ok("config", "set", "autoBackup", "false")
    for branch in (*(f"topic-{n + 1}" for n in range(open_branches)), "main"):
        me.git("checkout", "--force", branch)
        me.ok("task", "add", f"Mend the webhook on {branch}")
    return me


def branches(folder: Path) -> None:
    machines = [repository(folder / str(count), count) for count in (0, 100)]
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        times = [[], []]
        for turn in range(16):
            for me, found in zip(machines, times, strict=True):
                wait_for_background(folder, 600)
                me.commit()
                started = time.perf_counter()
                me.spawn_hook(event, me.payload(event, f"s{turn}", source="startup", prompt="mend the webhook"))
                found.append(1000 * (time.perf_counter() - started))
        none, many = (statistics.median(found[1:]) for found in times)
        print(f"{event}: {none:.0f} ms with no branches, {many:.0f} ms with 100, {many / none:.2f} times", flush=True)
    wait_for_background(folder, 600)
    assert [row["state"] for row in machines[1].json("branch", "list")] == ["open"] * 100


if __name__ == "__main__":
    parts = {"topics": partial(restore, topics), "skills": partial(restore, skills), "branches": branches}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place:
            scratch.enter(Path(place, "nobody"))
            parts[part](Path(place))
