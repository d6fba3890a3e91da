"""Kills, a full disk and a read-only store.

The last two mount a tmpfs, so run it as: unshare -rm python benchmarks/faults.py [KILLS]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import scratch  # noqa: F401 (puts the tests' support package on the path)

from support import faults
from support.machine import Machine


def full_disk(machine: Machine) -> list[str]:
    """Write with a little more room each time, so that the disk fills at every step of a transaction."""
    acknowledged, refused, filler = [], 0, machine.config / "filler"
    for room in range(0, 400_000, 4096):
        machine.settle()
        filler.write_bytes(bytes(max(shutil.disk_usage(machine.config).free - room, 0)))
        result = machine.spawn("task", "add", f"with {room} bytes free")
        acknowledged += [f"with {room} bytes free"] * (result.code == 0)
        refused += result.code != 0
        assert result.code == 0 or "unexpected" not in result.err, result.err
        filler.unlink()
    print(f"Full disk: {len(acknowledged)} acknowledged, {refused} refused")
    return faults.check(machine, acknowledged)


def read_only(machine: Machine) -> list[str]:
    before = machine.tasks()
    subprocess.run(["mount", "-o", "remount,ro", machine.config], check=True)
    result, readable = machine.spawn("task", "add", "refused"), machine.tasks()
    started = machine.spawn_hook("SessionStart", machine.payload("SessionStart"))
    subprocess.run(["mount", "-o", "remount,rw", machine.config], check=True)
    print(f"Read-only store: {result.err.splitlines()[-2]}")
    works = result.code == 1 and readable == before and "Open tasks" in str(started)
    return faults.check(machine, before) + ["a read-only store was not handled"] * (not works)


def main(kills: int) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        machine = Machine(Path(folder, "killed"))
        machine.ok("status")
        acknowledged, problems = faults.kill_writers(machine, kills, writers=8, seed=7)
        print(f"{kills} kills among 8 writers: {len(acknowledged)} acknowledged")
        problems += faults.check(machine, acknowledged)
        machine = Machine(Path(folder, "small"))
        machine.config.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", machine.config], check=True)
        try:
            machine.ok("install")
            problems += full_disk(machine) + read_only(machine)
        finally:
            subprocess.run(["umount", machine.config], check=True)
    print("\n".join(problems) or "Nothing acknowledged was lost.")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
