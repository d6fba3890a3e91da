"""Writers that are killed at random moments."""

import os
import random
import re
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from support.transcripts import save, typed


def check(machine, acknowledged):
    """What is wrong with the store, the team's folder or the index of sessions, which should be nothing."""
    rules = machine.json("rule", "list")
    stored = [*machine.tasks(), *(row["text"] for row in [*rules, *machine.json("note")])]
    machine.assert_sound()
    problems = [f"lost: {words}" for words in acknowledged if words not in stored]
    problems += [rule["problem"] for rule in rules if rule["problem"]]
    if machine.json("log", "--action", "hand-edit"):
        problems.append("a crash passed for a hand edit")
    if sessions := sorted(path.stem for path in machine.config.glob("projects/*/*.jsonl")):
        found = sorted(hit["session"] for hit in machine.json("search", "--sessions", "walrus", "--limit", "100000"))
        if found != sessions:
            problems.append(f"the index has {len(found)} sessions of {len(sessions)}")
    return problems


def _command(machine, number, turn):
    """A command, and the text that must be kept if it succeeds. A share takes the rule or the note before it."""
    name, words = f"w{number}-{turn}", f"text {number}.{turn}"
    step = (number + turn) % 7
    if step == 0:
        return ["rule", "add", "--command", "rm", name, words], words
    if step == 2:
        return ["note", "add", "--name", name, words], words
    if step in (1, 3):
        return ["share", f"w{number}-{turn - 1}"], ""
    if step == 4:
        folder = machine.config / "projects" / re.sub(r"[\W_]", "-", str(machine.cwd))
        save(folder / f"{name}.jsonl", typed(f"the walrus of {name}", cwd=str(machine.cwd)))
        return ["search", "--sessions", "walrus"], ""
    return ["task", "add", words], words


def kill_writers(machine, kills, writers, seed):
    """Returns the texts that were acknowledged, and the errors of commands that failed."""
    acknowledged, errors, running, done = [], [], {}, threading.Event()
    machine.repository()
    machine.ok("note", "add", "--name", "first", "Shared before the others, as the yes to the folder")
    machine.ok("share", "first")

    def write(number):
        turn = 0
        while not done.is_set():
            turn += 1
            arguments, words = _command(machine, number, turn)
            process = running[number] = subprocess.Popen(
                [machine.program, *arguments],
                env=machine.env,
                cwd=machine.cwd,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            complaint = process.communicate()[1]
            if process.returncode == 0 and words:
                acknowledged.append(words)
            elif process.returncode > 0 and b"You have nothing called" not in complaint:  # Its writer was killed.
                errors.append(complaint.decode())

    chance = random.Random(seed)
    with ThreadPoolExecutor(writers) as pool:
        work = [pool.submit(write, number) for number in range(writers)]
        while kills:
            time.sleep(chance.uniform(0, 0.25))
            alive = [process for process in list(running.values()) if process.returncode is None]
            # Most writers are only waiting for the lock, so aim at the one whose git is running.
            busy = [process for process in alive if _has_children(process.pid)]
            with suppress(ProcessLookupError, IndexError):
                chance.choice([os.kill, os.killpg])(chance.choice(busy or alive).pid, signal.SIGKILL)
                kills -= 1
        done.set()
    for step in work:
        step.result()
    return acknowledged, errors


def _has_children(process):
    with suppress(OSError), open(f"/proc/{process}/task/{process}/children") as children:
        return bool(children.read())
    return False
