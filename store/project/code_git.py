"""git in the person's own repository: it never fetches, it keeps a hook's deadline, and a failure is not a no."""

import time

from ..core.errors import GitSaidNo, OutOfTime
from ..git.gateway import Git, Input, Watch

_HOOK_SECONDS = 1.5


class CodeGit(Git):
    def __init__(self, folder: str, is_hook: bool, seconds: float = _HOOK_SECONDS) -> None:
        super().__init__(folder, personal=True)
        # A partial clone would fetch what it lacks. Old releases of git know only the second way to forbid that.
        self.env |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        self.began, self.is_hook, self.seconds = time.monotonic(), is_hook, seconds

    def run(
        self,
        *arguments: str,
        stdin: Input = b"",
        env: dict[str, str] | None = None,
        timeout: float | None = None,
        watch: Watch | None = None,
    ) -> bytes:
        if self.is_hook and (timeout := self.began + self.seconds - time.monotonic()) <= 0:
            raise OutOfTime("There was no time left to ask git.", "try again.")
        return super().run(*arguments, stdin=stdin, env=env, timeout=timeout, watch=watch)

    def ask(self, *arguments: str) -> str | None:
        try:
            return self.text(*arguments)
        except GitSaidNo:
            return None

    def present(self, ids: set[str]) -> set[str]:
        """Those of the objects that this clone has."""
        # Older releases of git end at the first blob that a partial clone lacks, unless they only list it.
        asked = "".join(f"{oid}\n" for oid in ids).encode()
        listed = self.run("rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin", stdin=asked)
        return {line.split()[0].decode() for line in listed.splitlines()}

    def blobs(self, ids: set[str], largest: int) -> dict[str, bytes]:
        """The content of each blob that is in this clone, and no larger than that."""
        asked = "".join(f"{oid}\n" for oid in self.present(ids)).encode()
        sizes = [line.split() for line in self.run("cat-file", "--batch-check", stdin=asked).decode().splitlines()]
        wanted = {fields[0]: int(fields[2]) for fields in sizes if fields[1] == "blob" and int(fields[2]) <= largest}
        printed = self.run("cat-file", "--batch", stdin="".join(f"{oid}\n" for oid in wanted).encode())
        found, at = {}, 0
        for oid, size in wanted.items():
            start = printed.index(b"\n", at) + 1
            found[oid], at = printed[start : start + size], start + size + 1
        return found
