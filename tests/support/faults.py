"""Writers that are killed at random moments."""

import os
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress


def check(machine, acknowledged):
    """What is wrong with the store, which should be nothing."""
    stored = [*machine.tasks(), *(rule["text"] for rule in machine.json("rule", "list"))]
    machine.assert_sound()
    problems = [f"lost: {task}" for task in acknowledged if task not in stored]
    return problems + ["a crash passed for a hand edit"] * bool(machine.json("log", "--action", "hand-edit"))


def kill_writers(machine, kills, writers, seed):
    """Returns the texts of the tasks and rules that were acknowledged, and the errors of commands that failed."""
    acknowledged, errors, running, done = [], [], {}, threading.Event()

    def write(number):
        turn = 0
        while not done.is_set():
            turn += 1
            rule = ["rule", "add", "--command", "rm", f"r{number}-{turn}"]
            command = [machine.program, *(["task", "add"] if turn % 4 else rule), f"text {number}.{turn}"]
            process = running[number] = subprocess.Popen(
                command,
                env=machine.env,
                cwd=machine.cwd,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            complaint = process.communicate()[1]
            if process.returncode == 0:
                acknowledged.append(command[-1])
            elif process.returncode > 0:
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
    for one in work:
        one.result()
    return acknowledged, errors


def _has_children(process):
    with suppress(OSError), open(f"/proc/{process}/task/{process}/children") as children:
        return bool(children.read())
    return False
