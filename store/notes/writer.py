"""Gathering the changes to one project for a commit."""

from collections.abc import Callable

from ..core import text
from ..core.errors import NotFound
from ..core.files import Json
from ..core.kinds import Kind
from ..git import tombstones, validation
from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes
from ..project import projects
from ..project.checkout_state import CheckoutState
from ..search import queries
from ..search.connection import Database
from ..search.queries import View
from . import record_format
from .record_format import Record


class RecordWriter:
    """A project under the lock, with the changes gathered for the next commit."""

    def __init__(
        self, tx: Transaction, db: Database, here: CheckoutState, absorb: Callable[[str], None] = lambda _: None
    ) -> None:
        """`absorb` commits any hand edit of one path."""
        self.tx, self.db, self.here, self._absorb = tx, db, here, absorb
        self.changes: Changes = {}
        self.session: str | None = None

    @property
    def view(self) -> View:
        return View(self.db, self.here)

    def open_project(self, name: str = "") -> str:
        if name or not self.changes:
            self.here, changes = projects.ensure(self.tx, self.here, name)
            self.changes |= changes
        return self.here.projects[0]

    def placing(self, on_branch: bool) -> Json:
        """The fields that tie a record to the current branch, or only note where it was made."""
        self.open_project()
        if not on_branch or self.here.on_default:
            return {"branch": self.here.branch or None, "branchId": None}
        self.here, changes = projects.ensure_branch(self.tx, self.here)
        self.changes |= changes
        return {"branch": self.here.branch, "branchId": self.here.branch_id}

    def fresh(self, found: Record) -> Record:
        """The record with any hand edit taken in, which a large store may not have noticed yet."""
        self._absorb(found.path)
        data = self.tx.tree.changed(self.changes).read(found.path)
        if data is None:
            raise NotFound(f"{found.path} was deleted by hand.", "`compounded undo` brings it back.")
        return record_format.read(found.path, data)

    def find(self, kind: Kind, prefix: str) -> Record:
        return self.fresh(queries.one(self.view, kind, prefix))

    def put(self, kind: Kind, path: str, fields: Json) -> Json:
        record = record_format.normalise(kind, fields)
        validation.check_record(kind, record)
        self.changes[path] = Blob.of(record_format.render(kind, record), label=f"The {kind.name}")
        return record

    def commit(self, action: str, subject: str, target: str = "") -> None:
        message = CommitMessage(action, subject, target=target, branch=self.here.branch, session=self.session or "")
        self.tx.commit(message, tombstones.added_to(self.tx.tree, self.changes))
        self.changes = {}

    def commit_record(self, kind: Kind, verb: str, record: Json) -> Json:
        title = text.one_line(record[kind.title], 60)
        self.commit(f"{kind.name}-{verb}", f"{kind.name}({self.here.name}): {verb} {title}", record["id"])
        return queries.present(self.here, kind.name, record)
