"""A scratch home for a benchmark, and a quick way to fill its store."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GIT = shutil.which("git") or "git"
sys.path.insert(0, str(ROOT / "tests"))


def environment(home: Path) -> dict[str, str]:
    """Built from nothing, with a PATH that has git and no `claude`."""
    (home / "bin").mkdir(parents=True, exist_ok=True)
    if not (home / "bin/git").exists():
        (home / "bin/git").symlink_to(GIT)
    places = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"), "PATH": str(home / "bin")}
    return {**places, "LANG": "C.UTF-8", "HF_HUB_OFFLINE": "1"}


def enter(home: Path) -> None:
    """Make this process stand in a scratch home."""
    clean = environment(home)
    os.environ.clear()
    os.environ.update(clean)
    (home / "project").mkdir(exist_ok=True)
    os.chdir(home / "project")


def command(*arguments: object, stdin: str = "") -> str:
    program = [sys.executable, "-m", "compounded.cli.main", *map(str, arguments)]
    return subprocess.run(program, input=stdin, capture_output=True, encoding="utf-8", check=True).stdout
