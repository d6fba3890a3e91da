"""What a call can ask about the disk. `places` answers for a real one."""


class Surroundings:
    """This one knows only that paths start at a project's root."""

    def places_of(self, path: str) -> tuple[str, ...]:
        """A file's path from the root of its own worktree and, in a nested repository, from the project's root."""
        return (path.lstrip("/"),)

    def branch_in(self, folder: str) -> str:
        return ""

    def branch_before(self, folder: str) -> str:
        """The branch that `git checkout -` goes to."""
        return ""

    def pushed_to(self, folder: str, branch: str) -> str:
        """The remote's branch that a push of this one goes to, where it names none."""
        return branch

    def usual_pushes(self, folder: str, remote: str, branch: str) -> list[str]:
        """The refspecs that git's settings give a push that names none, to a remote or else to the branch's own."""
        return []

    def has_ref(self, folder: str, *patterns: str) -> bool | None:
        """Whether git has one of these below refs/. None if that cannot be told."""
        return None

    def other_repository(self, folder: str) -> str:
        """The repository that a folder is in, or "" if that is the project's, one inside it, or none."""
        return ""

    def files_meant(self, path: str) -> list[str]:
        """The files that a word of the shell stands for, with what each is a link to."""
        return [path]

    def files_below(self, folder: str, included: list[str], excluded: list[str]) -> list[str]:
        return []

    def unignored_below(self, folders: list[str], name: str = "*") -> list[str]:
        """The files in some folders that git does not ignore, at any depth, whose names fit a pattern."""
        return []

    def content_of(self, path: str) -> str:
        """A checksum of a file, or "" if it is gone."""
        return ""

    def is_folder(self, path: str) -> bool:
        return False

    def exists(self, path: str) -> bool:
        return False
