"""Asking an agent's client about itself."""

import os
import re
import subprocess
from collections.abc import Iterator

from compounded.store.core import files, local_state, system
from compounded.store.core.diagnosis import Problem
from compounded.store.workspace import Reader

_SECONDS = 20


def ask(*command: str) -> "subprocess.CompletedProcess[str] | None":
    """Run a client outside any project. Gives None if it is missing or does not answer."""
    if not (program := system.which(command[0])):
        return None
    try:
        return subprocess.run(
            [program, *command[1:]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
            cwd="/",
        )
    except (OSError, subprocess.TimeoutExpired):
        return None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _version(reader: Reader, program: str) -> str:
    """Some clients take seconds to start, so the answer is kept until the program changes."""
    if not (path := system.which(program)):
        return ""
    stamp, known = files.stamp(os.path.realpath(path)), local_state.CLIENT_VERSIONS.load(reader)
    if known.get(program, {}).get("stamp") != stamp:
        answer = ask(program, "--version")
        found = re.search(r"\d+\.\d+\.\d+", answer.stdout) if answer else None
        known[program] = {"stamp": stamp, "version": found[0] if found else ""}
        local_state.CLIENT_VERSIONS.save(reader, known)
    return known[program]["version"]


def too_old(reader: Reader, program: str, title: str, oldest: str) -> Iterator[Problem]:
    version = _version(reader, program)
    if version and _numbers(version) < _numbers(oldest):
        yield Problem(
            f"{title} {version} is too old for our hooks and background calls.",
            f"update {title} to {oldest} or newer.",
            serious=False,
        )
