"""How git is run: its settings and environment, which `history_reader` gives to GitPython too."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from io import BufferedIOBase
from typing import TYPE_CHECKING

from ..core import files
from ..core.errors import GitFailed, GitSaidNo, OutOfTime

if TYPE_CHECKING:
    import subprocess

    from ..core.store import Store


MAIN = "refs/heads/main"
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # The folder with nothing in it, which every git knows.
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "log.showSignature=false",
    "push.gpgSign=false",
    "color.ui=never",
)
_OUR_FILES_ONLY = ("core.excludesFile=/dev/null", "core.attributesFile=/dev/null")
ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_DEFAULT_HASH": "sha1",  # We read refs and trees ourselves, and git 3 has other defaults.
    "GIT_DEFAULT_REF_FORMAT": "files",
    "GIT_COMMITTER_NAME": "compounded",
    "GIT_COMMITTER_EMAIL": "compounded@localhost",
}
# The lines that `setup` and `git init` write, and the settings that can have git start a program.
_HARMLESS_LINE = (
    rb"\[(?:core|index|status|gc|maintenance|fetch|user)\]|\t(?:repositoryformatversion|filemode|bare|ignorecase|symlinks"
    rb"|precomposeunicode|autocrlf|fsync\w*|untrackedCache|version|showUntrackedFiles|auto|fsckObjects"
    rb"|name|email) = .*|"
)
_STARTS_A_PROGRAM = (
    r"(?i)(?:filter|hook)\..*|.*(?:command|cmd|program|hook|helper|driver|textconv|external|pager|askpass)"
)
_PERSONAL = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_CONFIG_", "GIT_PROXY", "GIT_TERMINAL_PROMPT", "GIT_CEILING")

_NO_SUCH_REVISION = ("bad object", "bad revision", "not a valid", "unknown revision", "invalid revision", "promisor")
Input = bytes | BufferedIOBase
Watch = Callable[[int], None]  # Is told every moment how much git has printed, and raises to stop it.


def environment(personal: bool = False) -> dict[str, str]:
    """Ours alone, or with the person's config and credentials. Neither can point git at another repository."""
    kept = _PERSONAL if personal else ()
    clean = {key: value for key, value in os.environ.items() if not key.startswith("GIT_") or key.startswith(kept)}
    return {**clean, **({} if personal else ISOLATED), "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}


def command(*arguments: str, is_store: bool = True) -> list[str]:
    """The command line. In the person's own code, their global ignore and attribute files count."""
    settings = (*_SETTINGS, *_OUR_FILES_ONLY) if is_store else _SETTINGS
    return ["git", *(part for setting in settings for part in ("-c", setting)), *arguments]


def _programs_switched_off(git_dir: str, variables: dict[str, str]) -> dict[str, str]:
    """The variables that blank every program which a store's own config names.

    A sandboxed command may write the store, and hooks run git there outside the sandbox.
    """
    lines = (files.read(f"{git_dir}/config") or b"").splitlines()
    if all(re.fullmatch(_HARMLESS_LINE, line) for line in lines):
        return {}
    import subprocess

    listing = ["git", "config", "--list", "--includes", "--name-only", "-z"]
    names = os.fsdecode(subprocess.run(listing, env=variables, cwd="/", capture_output=True).stdout).split("\0")
    blanked = [name for name in names if re.fullmatch(_STARTS_A_PROGRAM, name, re.DOTALL)]
    found = {"GIT_CONFIG_COUNT": str(len(blanked))}
    for number, name in enumerate(blanked):
        found |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": ""}
    return found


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
        self.apart = False  # In a session of its own, with no terminal, so that stopping it stops its ssh too.

    @classmethod
    def of(cls, store: "Store") -> "Git":
        git = cls(store.root, store.git_dir)
        git.env |= {"GIT_COMMON_DIR": store.git_dir, "GIT_ALLOW_PROTOCOL": "none"}
        with suppress(OSError):  # Without git, the first command says so.
            git.env |= _programs_switched_off(store.git_dir, git.env)
        return git

    def start(
        self,
        *arguments: str,
        env: dict[str, str] | None = None,
        locked: bool = True,
        stdin: BufferedIOBase | None = None,
    ) -> "subprocess.Popen[bytes]":
        import subprocess  # A third of an interpreter start, and most hooks run no git.

        try:
            return subprocess.Popen(
                command(*arguments, is_store=bool(self.git_dir)),
                cwd=self.folder,
                env={**self.env, **(env or {})},
                stdin=stdin.fileno() if stdin else subprocess.PIPE,
                start_new_session=self.apart,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=self.lock if locked else (),
            )
        except FileNotFoundError as error:
            if not os.path.isdir(self.folder):
                raise GitFailed(f"{self.folder} does not exist.", "run the command again.") from error
            raise GitFailed("git is not on the PATH.", "install git 2.34 or newer.") from error

    def _wait(
        self, process: "subprocess.Popen[bytes]", data: bytes | None, timeout: float | None, watch: Watch | None
    ) -> tuple[bytes, bytes]:
        import subprocess

        while True:
            try:
                return process.communicate(data, 0.2 if watch else timeout)
            except subprocess.TimeoutExpired as so_far:
                if not watch:
                    raise OutOfTime("git did not answer in time.", "try again.") from so_far
                watch(len(so_far.output or b"") + len(so_far.stderr or b""))

    def run(
        self,
        *arguments: str,
        stdin: Input = b"",
        env: dict[str, str] | None = None,
        timeout: float | None = None,
        watch: Watch | None = None,
    ) -> bytes:
        """Run git and give its output. With `watch`, any input must be a file."""
        data, file = (stdin, None) if isinstance(stdin, bytes) else (b"", stdin)
        with self.start(*arguments, env=env, stdin=file) as process:
            try:
                output, errors = self._wait(process, data or None, timeout, watch)
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, 9) if self.apart else process.kill()
                raise
        if not process.returncode:
            return output
        said = [line for line in (errors or output).decode(errors="replace").splitlines() if "% (" not in line]
        reason = " ".join(" ".join(said).split())[:500].rstrip(".")
        is_no = (process.returncode == 1 and not reason) or any(sign in reason.lower() for sign in _NO_SUCH_REVISION)
        raise (GitSaidNo if is_no else GitFailed)(f"git {arguments[0]} failed: {reason}.", "run `compounded doctor`.")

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
