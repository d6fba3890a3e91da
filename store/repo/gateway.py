"""The one module that runs git."""

import os
from typing import TYPE_CHECKING

from compounded.store.base import files
from compounded.store.base.errors import GitFailed

if TYPE_CHECKING:
    import subprocess

    from compounded.store.repo.store import Store


MAIN = "refs/heads/main"
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.excludesFile=/dev/null",
    "core.attributesFile=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "log.showSignature=false",
    "push.gpgSign=false",
    "color.ui=never",
)
ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_COMMITTER_NAME": "compounded",
    "GIT_COMMITTER_EMAIL": "compounded@localhost",
}
_PERSONAL = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_CONFIG_", "GIT_PROXY", "GIT_TERMINAL_PROMPT", "GIT_CEILING")


def environment(personal: bool = False) -> dict[str, str]:
    """Ours alone, or with the person's config and credentials. Neither can point git at another repository."""
    kept = _PERSONAL if personal else ()
    clean = {key: value for key, value in os.environ.items() if not key.startswith("GIT_") or key.startswith(kept)}
    return {**clean, **({} if personal else ISOLATED), "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}


class Git:
    """git in one repository. Without a `git_dir` it is the person's own checkout, found from `folder`."""

    def __init__(self, folder: str, git_dir: str = "", personal: bool = False) -> None:
        self.folder = folder
        self.git_dir = git_dir
        self.env = environment(personal)
        if git_dir:
            self.env["GIT_DIR"] = git_dir
            if git_dir != folder:
                self.env["GIT_WORK_TREE"] = folder
        # Children that write inherit the store's lock, so that an orphan still keeps the next writer out.
        self.lock: tuple[int, ...] = ()

    @classmethod
    def of(cls, store: "Store") -> "Git":
        return cls(store.root, store.git_dir)

    def start(
        self, *arguments: str, env: dict[str, str] | None = None, locked: bool = True
    ) -> "subprocess.Popen[bytes]":
        import subprocess  # A third of an interpreter start, and most hooks run no git.

        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        try:
            return subprocess.Popen(
                ["git", *settings, *arguments],
                cwd=self.folder,
                env={**self.env, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=self.lock if locked else (),
            )
        except FileNotFoundError as error:
            if not os.path.isdir(self.folder):
                raise GitFailed(f"{self.folder} does not exist.", "run the command again.") from error
            raise GitFailed("git is not on the PATH.", "install git 2.34 or newer.") from error

    def run(
        self, *arguments: str, stdin: bytes = b"", env: dict[str, str] | None = None, timeout: float | None = None
    ) -> bytes:
        import subprocess

        with self.start(*arguments, env=env) as process:
            try:
                output, errors = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired as error:
                process.kill()
                raise GitFailed(f"git {arguments[0]} timed out.", "try again.") from error
        if process.returncode:
            reason = " ".join((errors or output).decode(errors="replace").split())[:500].rstrip(".")
            raise GitFailed(f"git {arguments[0]} failed: {reason}.", "run `compounded doctor`.")
        return output

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()

    def ask(self, *arguments: str) -> str | None:
        """The output of a question to which git may answer no."""
        try:
            return self.text(*arguments)
        except GitFailed:
            return None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None


def release(version: str) -> tuple[int, ...]:
    """The major and minor number in what `git version` prints."""
    return tuple(map(int, version.split()[2].split(".")[:2]))


def read_ref(git_dir: str, ref: str = MAIN) -> str:
    """A ref's commit id without starting git, or "" where there is no such ref."""
    loose = files.read(os.path.join(git_dir, ref))
    if loose is None:
        lines = (files.read(os.path.join(git_dir, "packed-refs")) or b"").splitlines()
        loose = next((line[:40] for line in lines if line[41:] == ref.encode()), None)
    if loose is None:
        return ""
    commit = loose.strip().decode("ascii", "replace")
    if len(commit) != 40 or commit.strip("0123456789abcdef"):
        raise GitFailed(f"{git_dir}/{ref} is damaged.", "run `compounded doctor --fix`.")
    return commit
