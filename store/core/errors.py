"""Refusals: each names its cause and, where there is one, the next step."""


class Refusal(Exception):
    """The store declined to do something, and changed nothing."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint


class Busy(Refusal):
    """Another writer held the lock past the deadline."""


class NotFound(Refusal):
    """No skill, record or commit has that name."""


class SecretFound(Refusal):
    """The text holds something that looks like a credential."""


class GitFailed(Refusal):
    """git is missing, or exited with an error."""


class NeedsConsent(Refusal):
    """The person must agree first. Nothing is asked under the lock: the caller asks, then calls again."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "pass --yes to go ahead.")


class IndexDamaged(Refusal):
    """The index failed in the middle of a query, and has been discarded. A second try will rebuild it."""


class GitSaidNo(GitFailed):
    """git worked, and its answer is no, or that the repository has no such revision."""


class OutOfTime(GitFailed):
    """git was stopped at a deadline."""


class TooLong(Refusal):
    """USER.md has no room for it."""


def rewound_refusal(when: str) -> Refusal:
    return Refusal(
        f"This runs under `compounded at`, with memory as it was at {when}, which is read-only.",
        "make the change outside it.",
    )
