"""Who is asking something of the store, from where, and on what terms."""

from typing import NamedTuple


class Caller(NamedTuple):
    actor: str = "user"
    session: str = ""
    folder: str = ""  # In the project. By default the current one.
    host: str = "Claude Code"  # The agent that the session runs in.
    wait: float = 60  # Seconds, for the write lock.
    is_hook: bool = False  # A hook: slow upkeep goes to a detached process.
    is_unattended: bool = False  # A background job that a hook has started.
    only_counts: bool = False  # It can do without a large team folder being read first.
    dry_run: bool = False
    allow_secret: bool = False
    may_write_outside: bool = False  # The person has agreed to a restore or an undo of their own files.
    any_login: bool = False  # A session may be sent to a model through another log-in than it had.
    config_file: str = ""
    commit_reason: str = ""  # Added to the reason of each commit that is asked for.
    review: str = ""  # The id of the review in which the person accepted those commits.
