"""Which files in a tracked skill's folder are no part of the skill, and so stay on this machine."""

import os
import re

from ..core.store import Store
from ..git.gateway import Git
from ..git.trees import PROGRAM, same
from .folders import Folder
from .skill_format import MAIN_FILE

_TEXT_OR_CODE = (".md", ".mdx", ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1")


def ignored(store: Store, root: str) -> list[str]:
    """The .env files in a folder, and what its own .gitignore files name."""
    paths = [os.path.relpath(f"{place}/{name}", root) for place, _, names in os.walk(root) for name in names]
    found = [path for path in paths if re.search(r"(?:^|/)\.env(?:\.(?!example$|sample$|template$)[^/]+)?$", path)]
    if any(os.path.basename(path) == ".gitignore" for path in paths):
        git, no_index = Git.of(store), {"GIT_WORK_TREE": root, "GIT_INDEX_FILE": store.local("no-index")}
        options = ("-z", "--others", "--ignored", "--exclude-per-directory=.gitignore")
        found += os.fsdecode(git.run("-C", root, "ls-files", *options, env=no_index)).split("\0")
    return [path for path in found if path != MAIN_FILE]


def newly_saved(folder: Folder, old: Folder) -> list[str]:
    """The data files that have changed while SKILL.md has not. A run of the skill wrote those."""
    if not same(folder[MAIN_FILE], old.get(MAIN_FILE)):
        return []
    changed = (path for path, blob in folder.items() if not same(blob, old.get(path)))
    return [path for path in changed if folder[path].mode != PROGRAM and not path.endswith(_TEXT_OR_CODE)]
