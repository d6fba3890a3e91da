"""Questions that merges leave: of a branch of the code that is gone, and of two machines' edits of one text."""

from collections.abc import Iterator
from typing import TypedDict

from ...core import clock, text
from ...project import checkouts
from ...search import listings
from ...sync import exchange
from ...workspace import Reader
from ..suggestion import Suggestion, observed
from .kind import Kind


class Branch(TypedDict):
    branch: str


class Conflict(TypedDict, total=False):
    conflict: str
    other: bool  # Take the text that the merge did not keep.


def _deleted_branches(reader: Reader) -> Iterator[Suggestion]:
    """The branches that had memory and are gone, where nothing shows that they were merged."""
    db, here = reader.view()
    for key in here.deleted_branches:
        if notes := listings.of_branch(db, key):
            summary = (
                f"Was the branch {here.observed[key]['name']} merged? Accept to make its "
                f"{text.count(len(notes), 'record')} project-wide, or dismiss if it was abandoned."
            )
            shown, today = notes[:3], clock.now()[:10]
            evidence = [
                observed(f"{heading.kind}: {text.one_line(heading.title, 120)}", heading.id, today) for heading in shown
            ]
            paths = [heading.path for heading in shown]
            yield ADOPT_BRANCH.draft("branch", summary, {"branch": key}, evidence, folder=here.home, paths=paths)


def _is_still_gone(reader: Reader, change: Branch, suggestion: Suggestion) -> bool:
    """The branch can come back, or its merge can show after all. Only its own project can tell."""
    here = reader.checkout()
    return here.home != suggestion.folder or here.states.get(change["branch"]) in ("retired", "unknown")


def _conflicts(reader: Reader) -> Iterator[Suggestion]:
    for row in exchange.list_conflicts(reader) if reader.names_in("conflicts") else ():
        summary = f"Two machines changed the {row['field']} of {row['title']}. Keep what the merge kept"
        sides = (("Kept", row["kept"]), ("Other", row["other"]))
        evidence = [observed(f"{side}: {text.one_line(value, 2000)}") for side, value in sides]
        yield SETTLE_CONFLICT.draft("conflict", summary, {"conflict": row["id"]}, evidence, paths=[row["path"]])


ADOPT_BRANCH: Kind[Branch] = Kind(
    "adopt branch",
    Branch,
    lambda change, _: [f"branch {change['branch']}"],
    lambda writer, change, _: checkouts.adopt_branch(writer, change["branch"], False),
    _is_still_gone,
    find=_deleted_branches,
)
SETTLE_CONFLICT: Kind[Conflict] = Kind(
    "settle conflict",
    Conflict,
    lambda change, _: [f"conflict {change['conflict']}"],
    lambda writer, change, _: exchange.resolve_conflict(writer, change["conflict"], restore=change.get("other", False)),
    lambda reader, change, _: f"{change['conflict']}.json" in reader.names_in("conflicts"),
    lambda _, conflict: [f"To take the other instead: compounded review accept {conflict.id} --other"],
    _conflicts,
)
