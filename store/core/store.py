"""Where the store's files are, and the state that stays on this machine."""

import json
import os

from . import clock, files, limits, system
from .caller import Caller

# Past this size of git's index (about 3,000 files), a full scan or an index rebuild is too slow for a hook.
_LARGE_INDEX = 350 * limits.KB
_ONLY_READ = ("begin-turn", "judge-turn", "select", "catch-up", "survey", "index", "team")  # Jobs that learn nothing.
_LOG_SIZE = 512 * limits.KB


class Store:
    """One call's handle on the store. It collects what the person should be told."""

    def __init__(self, root: str = "", caller: Caller | None = None) -> None:
        root = root or os.environ.get("COMPOUNDED_HOME") or system.usual_store()
        self.root = os.path.abspath(os.path.expanduser(root))
        self.git_dir = os.path.join(self.root, ".git")
        self.caller = caller or Caller()
        self.notices: list[str] = []
        self.changed: set[str] = set()  # Paths that commits have touched, until the workspace has followed them up.

    def acting_as(self, caller: Caller) -> "Store":
        """The same handle on other terms. What it is told and what it changes still reach this one."""
        other = Store(self.root, caller)
        other.notices, other.changed = self.notices, self.changed
        return other

    @property
    def config_file(self) -> str:
        return self.caller.config_file or os.environ.get("CLAUDE_MEMORY_CONFIG", "")

    def path(self, relative: str) -> str:
        return os.path.join(self.root, relative)

    def local(self, name: str) -> str:
        """State that stays on this machine but is not disposable."""
        return os.path.join(self.git_dir, "compounded", name)

    def session_file(self) -> str:
        """Where the hooks keep the state of the host's session."""
        name = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in self.caller.session[:100])
        return self.local(f"sessions/{name}.json")

    def cache(self, name: str) -> str:
        return os.path.join(self.root, "cache", name)

    @property
    def backups(self) -> str:
        return self.root + "-backups"

    @property
    def exists(self) -> bool:
        return os.path.exists(self.local("machine"))

    @property
    def rewound_to(self) -> str:
        """In the read-only copy that `at` makes, the point in history that it shows. Otherwise ""."""
        return os.fsdecode(files.read(self.local("rewound")) or b"")

    @property
    def is_large(self) -> bool:
        indexes = [name for name in files.names(self.git_dir) if name == "index" or name.startswith("sharedindex.")]
        return len(indexes) > 1 or any(os.path.getsize(f"{self.git_dir}/{name}") > _LARGE_INDEX for name in indexes)

    @property
    def machine(self) -> str:
        return (files.read(self.local("machine")) or b"").decode("ascii", "ignore").strip() or "00000000"

    def tell(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def save_local(self, path: str, value: files.Json, durable: bool = False) -> None:
        """Save local state or a cache, unless that would bring a deleted store half back."""
        if self.exists and not self.caller.dry_run:
            try:
                files.save(path, value, durable)
            except OSError:
                if durable:
                    raise

    def set_aside(self, path: str) -> str:
        """Move a file out of the way without destroying it."""
        name = os.path.relpath(path, self.root).removeprefix(".git/")
        target = self.local(f"set-aside/{clock.now()[:19].replace(':', '')}-{files.random_id(2)}/{name}")
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.rename(path, target)
        return target

    def log(self, name: str, **fields: object) -> None:
        """Append to a bounded JSON-line log. Never pass it anything that a person or a model wrote."""
        if not self.exists:
            return
        path = self.path(f"logs/{name}.jsonl")
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "a", encoding="utf-8") as log:
                log.write(json.dumps({"time": clock.now(), **fields}) + "\n")
                if log.tell() > _LOG_SIZE:
                    os.replace(path, path + ".1")
        except OSError:
            pass

    def detach(self, module: str, job: str, payload: files.Json | None = None) -> None:
        if self.exists and not self.caller.dry_run and (job in _ONLY_READ or not self.rewound_to):
            data = json.dumps(payload or {}, ensure_ascii=False).encode("utf-8", "replace")
            system.spawn([*system.python_command(module), job], {"COMPOUNDED_HOME": self.root}, data)

    def post_notices(self) -> None:
        """Keep the notices of a process that has no screen for the next hook or command."""
        if self.notices:
            self.save_local(self.local(f"notices/{clock.now()}-{files.random_id(2)}"), {"notices": self.notices})

    def collect_notices(self) -> None:
        for name in files.names(self.local("notices")):
            path = self.local(f"notices/{name}")
            for notice in files.load(path).get("notices", []):
                self.tell(notice)
            files.remove(path)
