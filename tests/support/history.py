"""Shared by the tests of history."""

import subprocess
import time


def holds(machine, words):
    """Every place of ours that still has the words: git objects, files, and the objects of backups."""
    machine.settle()
    repositories = [machine.store]
    for number, backup in enumerate(machine.config.glob("compounded-backups/*.bundle")):
        repositories.append(machine.home / f"clone-{time.time_ns()}-{number}")
        machine.git("clone", backup, repositories[-1])
    dump = ["git", "cat-file", "--batch-all-objects", "--batch"]
    found = [
        path for path in repositories if words.encode() in subprocess.run(dump, cwd=path, capture_output=True).stdout
    ]
    return found + [
        path for path in machine.config.rglob("*") if path.is_file() and words.encode() in path.read_bytes()
    ]
