"""The one door to the store, for the command line, the hooks, the Python API and the MCP server.

Most hooks use little of the store, so each method here imports the layer that it leads to.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, TypeVar

from .core import files
from .core.errors import Busy, GitFailed, IndexDamaged, NotFound, Refusal, rewound_refusal
from .core.store import Store

if TYPE_CHECKING:
    from .core.caller import Caller
    from .core.config_format import Settings
    from .core.diagnosis import Problem
    from .git.transaction import Transaction
    from .git.trees import Tree
    from .notes.preferences import Preferences
    from .notes.writer import RecordWriter
    from .project.checkout_state import CheckoutState
    from .search.connection import Database
    from .search.queries import View
    from .skills.skill_row import SkillRow
    from .team.in_force import InForce

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")
Follower = Callable[["Reader", set[str]], None]  # Keeps something outside the store in step with the changed paths.
Check = Callable[["Reader"], Iterator["Problem"]]  # One of those that `doctor` runs.
_READERS_WAIT = 3


class Reader:
    """The store for the length of one call. It commits only what was waiting: hand edits, spooled events and merges.

    `store` is for the store's own code. The command line and the hooks use the methods, and `local_state`.
    """

    def __init__(self, store: Store, followers: Sequence[Follower] = ()) -> None:
        self.store, self.caller = store, store.caller
        self.changed: set[str] = set()
        self._followers = followers
        self._opened = ExitStack()
        self._settings: Settings | None = None
        self._index: Database | None = None
        self._checkout: CheckoutState | None = None
        self._team_read_into: Database | None = None
        self._team: tuple[CheckoutState, InForce] | None = None

    def tell(self, notice: str) -> None:
        self.store.tell(notice)

    @property
    def root(self) -> str:
        return self.store.root

    @property
    def backups(self) -> str:
        """The folder that holds them."""
        return self.store.backups

    @property
    def exists(self) -> bool:
        return self.store.exists

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(self.store.notices)

    def post_notices(self) -> None:
        """Keep the notices of a process that has no screen for the next hook or command."""
        self.store.post_notices()

    def collect_notices(self) -> None:
        self.store.collect_notices()

    def log(self, name: str, **fields: object) -> None:
        """Append to a log. Never pass it anything that a person or a model wrote."""
        self.store.log(name, **fields)

    def detach(self, module: str, job: str, payload: files.Json) -> None:
        self.store.detach(module, job, payload)

    def names_in(self, folder: str) -> list[str]:
        """What one of the store's own folders holds, such as `conflicts`, without starting git."""
        return files.names(self.store.path(folder))

    @contextmanager
    def acting_as(self, caller: Caller) -> Iterator[None]:
        """The same store on other terms, such as from another project's folder."""
        own = self.store
        self.store, self.caller, self._checkout, self._team_read_into = own.acting_as(caller), caller, None, None
        try:
            yield
        finally:
            self.store, self.caller, self._checkout, self._team_read_into = own, own.caller, None, None

    @property
    def settings(self) -> Settings:
        from .core import config

        self._settings = self._settings or config.load(self.store)
        return self._settings

    def preferences(self) -> Preferences:
        from .notes import user_file

        return user_file.read(self.store, self.settings.memory_user_char_limit)

    def tree(self, commit: str = "") -> Tree:
        """The files of a commit, by default the newest."""
        from .git.trees import snapshot

        return self._opened.enter_context(snapshot(self.store, commit))

    def index(self) -> Database:
        from .search import database

        if self._index is None:
            self._index = database.open_current(self.store)
            self._opened.callback(self._index.close)  # In Python 3.15, `enter_context` imports the slow `inspect`.
        return self._index

    def checkout(self) -> CheckoutState:
        from .project import state

        self._checkout = self._checkout or state.find(self.store, self.caller.folder)
        for remark in () if self.caller.is_hook else self._checkout.remarks:
            self.tell(remark)
        return self._checkout

    def has_team_folder(self) -> bool:
        """Whether a team's folder may hold here, perhaps hidden by a branch or a sparse checkout. It starts no git."""
        start = os.path.expanduser(self.caller.folder or os.environ.get("CLAUDE_MEMORY_PROJECT") or ".")
        signs = (".compounded", ".git/info/sparse-checkout")
        if any(os.path.lexists(f"{top}/{sign}") for top in files.ancestors(os.path.realpath(start)) for sign in signs):
            return True
        yeses = (self.store.path(f"projects/{project}/team/yes.json") for project in self.names_in("projects"))
        return os.path.isdir(start) and (
            bool(os.environ.get("COMPOUNDED_TRUST_TEAM")) or any(map(os.path.exists, yeses))
        )

    def team(self) -> InForce:
        """The team's folder as it would hold in this worktree, whether or not the person has said yes to it."""
        from .team import in_force

        here = self.checkout()
        if self._team is None or self._team[0] is not here:
            self._team = here, in_force.find(self.store, here.top, here.projects)
        return self._team[1]

    def has_team(self) -> bool:
        """Whether this worktree has a team's folder, and the person has said yes to it."""
        if not self.has_team_folder():
            return False
        from .team import choices

        return choices.is_trusted(self.store, self.checkout().projects) and self.team().source.exists

    def view(self) -> View:
        """The caller's project and branch, with the team's notes. It creates nothing, and a hook commits nothing."""
        from .search.queries import View

        if self.caller.is_hook:
            self.check_own_commits()
        else:
            self.refresh(create=False, quick=True)
        here, db = self.checkout() if self.caller.is_hook else self.commit_merges(), self.index()
        if not self.has_team():
            return View(db, here)
        from .team import team_notes

        if self._team_read_into is not db:
            team_notes.follow(self.store, db, self.team().source)
            self._team_read_into = db
        return View(db, here._replace(team=team_notes.key(here.top)))

    def check_own_commits(self) -> None:
        """Look at what the person's own git has committed, which may hold a secret, before a hook reads it."""
        from .git.gateway import read_ref

        if self.exists and files.read(self.store.local("head")) != read_ref(self.store.git_dir).encode():
            self.refresh(create=False, quick=True)

    def skills(self, name: str = "") -> list[SkillRow]:
        """All of them, or the one with a name. They come from git itself while the index is not ready."""
        from .search import whole_store

        try:
            return whole_store.skills(self.index(), name)
        except (Busy, IndexDamaged):
            from .skills import catalog

            return catalog.rows(self.tree(), name)

    def prepare(self) -> None:
        """Refuse a store that is not ours to use, and create one that is missing."""
        from .git import scan

        if not scan.is_ready(self.store) and not self.caller.dry_run:
            from .git import creation

            creation.create(self.store)

    def refresh(self, thorough: bool = False, create: bool = True, quick: bool = False) -> None:
        """Commit whatever is waiting. Reading goes on even where writing cannot."""
        from .core import schedule
        from .git import scan

        store = self.store
        if store.rewound_to or (not create and not os.path.exists(store.root)):
            return
        self.prepare()
        if self.caller.dry_run:
            return
        if not (thorough and store.is_large) and scan.nothing_waits(store, quick):
            schedule.sweep_later(store)
            return
        try:
            with self._locked(self.caller._replace(wait=min(self.caller.wait, _READERS_WAIT)), thorough):
                pass
        except Busy:
            pass
        except GitFailed as failure:
            self.tell(f"{failure.cause} Run `compounded doctor`.")
        except Refusal as refusal:
            self.tell(f"{refusal.cause} To go on, {refusal.hint}")
        except OSError as error:
            self.tell(f"The store cannot be written to: {error.strerror}.")

    def commit_merges(self, new_keys: bool = False) -> CheckoutState:
        """The checkout, after committing any merge that it shows and, with `new_keys`, any new remote or root."""
        from .project import state

        here = self.checkout()
        if self.caller.dry_run or not here.projects:
            return here
        if not (here.due or (new_keys and state.has_new_keys(self.store, here))):
            return here
        from .project import projects

        with suppress(Refusal, OSError), self._locked(self.caller) as tx:  # If not now, the next command will.
            projects.catch_up(tx, here)
        return self.checkout()

    @contextmanager
    def _locked(self, caller: Caller, thorough: bool = False) -> Iterator[Transaction]:
        from .git import writing

        if when := self.store.rewound_to:
            raise rewound_refusal(when)
        self.prepare()
        try:
            upkeep = caller._replace(commit_reason="", review="")  # What was waiting is committed for its own reasons.
            with writing.transaction(self.store.acting_as(upkeep), thorough) as tx:
                self._checkout = None  # Another writer may have come first.
                yield tx
        finally:
            self._follow_up()

    def _follow_up(self) -> None:
        """What comes after any commit, whoever made it. A failure here is mended by the next session or write."""
        self._settings = self._checkout = None
        changed = set(self.store.changed)
        if not changed:
            return
        self.store.changed.clear()
        self.changed |= changed
        self._index = None
        for follower in (_render, *self._followers):
            with suppress(Refusal, OSError):
                follower(self, changed)
        if any(path.startswith("purged/") for path in changed):
            from .git import scan

            files.remove(self.store.local(scan.PURGED))

    def close(self) -> None:
        with self._opened:
            self._follow_up()
        self._index = None


def _render(reader: Reader, changed: set[str]) -> None:
    from .core import schedule

    store = reader.store
    shown = {path for path in changed if path.startswith("projects/") and "/session/" not in path}
    if not (shown and files.load(store.local("render.json"))):
        return
    if reader.caller.is_hook and store.is_large:
        store.detach(schedule.JOBS, "render")
    else:
        from .notes import render

        render.keep_current(store, reader.index(), shown)


class Writer(Reader):
    """The store for the length of one call that may change it."""

    def __init__(self, store: Store, followers: Sequence[Follower] = ()) -> None:
        super().__init__(store, followers)
        self.commits: list[str] = []

    @contextmanager
    def transaction(self, thorough: bool = False) -> Iterator[Transaction]:
        """Hold the lock. `thorough` first checks every file for hand edits, also in a large store."""
        with self._locked(self.caller, thorough) as tx, tx.acting_as(self.caller):
            try:
                yield tx
            finally:
                self.commits += tx.subjects

    @contextmanager
    def project(self) -> Iterator[RecordWriter]:
        """Hold the lock, to change the caller's project."""
        from .git import hand_edits
        from .notes.writer import RecordWriter
        from .search import database

        self.commit_merges()
        with self.transaction() as tx, closing(database.open_current(self.store, tx.tree)) as db:
            try:
                yield RecordWriter(tx, db, self.checkout(), partial(hand_edits.absorb_one, tx))
            except NotFound as missing:
                if missing.cause.startswith("There is no") and self.has_team():
                    missing.hint += " A note of the team's is changed in its file, in .compounded/notes."
                raise


class WriteResult(Generic[Value]):
    def __init__(self, value: Value, writer: Writer) -> None:
        self.value = value
        self.commits = tuple(writer.commits)  # The subjects of those that were asked for, or that a dry run would make.
        self.notices = tuple(writer.store.notices)
        self.changed = frozenset(writer.changed)


class Workspace:
    """It holds no state of a call, so any number of threads may share one.

    `on_notice` gets what the person should be told, also when the call fails.
    """

    def __init__(
        self, root: str = "", followers: Sequence[Follower] = (), on_notice: Callable[[str], None] = lambda _: None
    ) -> None:
        self.root, self._followers, self._on_notice = Store(root).root, followers, on_notice

    def read(
        self,
        caller: Caller,
        work: Callable[Concatenate[Reader, Arguments], Value],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        return self.write(caller, work, *arguments, **options).value

    def write(
        self,
        caller: Caller,
        work: Callable[Concatenate[Writer, Arguments], Value],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> WriteResult[Value]:
        writer = Writer(Store(self.root, caller), self._followers)
        try:
            with closing(writer):
                try:
                    value = work(writer, *arguments, **options)
                except IndexDamaged:
                    if writer.commits:
                        raise
                    writer.close()  # Only a cache was damaged, so the work deserves another try.
                    value = work(writer, *arguments, **options)
            return WriteResult(value, writer)
        finally:
            for notice in writer.store.notices:
                self._on_notice(notice)
