"""Reading the store's history with GitPython, in the gateway's isolated environment. No hook imports this module."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import git

from ..core.errors import GitFailed
from ..core.store import Store
from ..git import gateway


class _IsolatedGit(git.Git):
    """GitPython adds to this process's environment and cannot take from it, so `env` unsets what must not reach git."""

    def execute(self, command: Any, *arguments: Any, **options: Any) -> Any:
        unset = [word for name in os.environ.keys() - self.environment().keys() for word in ("-u", name)]
        return super().execute(["/usr/bin/env", *unset, *gateway.command(*command[1:])], *arguments, **options)


class _Repository(git.Repo):
    """`git.Repo` would find its folders through the person's GIT_ variables. Ours are known."""

    def __init__(self, store: Store) -> None:
        self.working_dir = self._working_tree_dir = store.root
        self.git_dir = self._common_dir = store.git_dir
        self.git = _IsolatedGit(store.root)
        self.git.update_environment(**gateway.Git.of(store).env)
        self.odb = git.GitCmdObjectDB(f"{store.git_dir}/objects", self.git)


@contextmanager
def opened(store: Store) -> Iterator[git.Repo]:
    repository = _Repository(store)
    try:
        yield repository
    except (git.GitError, ValueError) as error:  # GitPython raises ValueError for an object that is missing.
        said = " ".join(str(getattr(error, "stderr", "") or error).split()).removeprefix("stderr: ")[:300]
        raise GitFailed(f"The store's history cannot be read: {said}.", "run `compounded doctor`.") from error
    finally:
        repository.git.clear_cache()
