"""A no to a suggestion is a commit of hashes, so that it is in the log and holds on the person's other machines."""

import os

from ..core import files, text
from ..git.commits import CommitMessage
from ..git.trees import Blob
from ..workspace import Reader, Writer
from . import inbox_files
from .inbox_files import Dismissal
from .suggestion import Suggestion


def commit(writer: Writer, suggestion: Suggestion, marks: list[str], review_id: str) -> str:
    """Returns the path of its file. Neither that nor the message holds a word of the suggestion."""
    is_placed = not suggestion.everywhere and os.path.isdir(suggestion.folder)
    path = f"dismissed/{text.digest(*marks, size=16)}.json"
    caller = writer.caller._replace(review=review_id, folder=suggestion.folder if is_placed else "")
    with writer.acting_as(caller), writer.project() as project:
        fields = {"marks": marks, "project": project.open_project() if is_placed else ""}
        project.changes[path] = Blob.of(files.pretty(fields))
        project.commit("dismiss", f"review({suggestion.id}): no to a suggestion to {suggestion.action}", suggestion.id)
    return path


def committed_marks(reader: Reader, folder: str) -> set[str]:
    """The marks of all that was dismissed for a project's folder, on any machine."""
    found = [files.load(reader.store.path(f"dismissed/{name}")) for name in reader.names_in("dismissed")]
    projects = [""]
    if found and os.path.isdir(folder):
        with reader.acting_as(reader.caller._replace(folder=folder)):
            projects += reader.checkout().projects
    return {mark for fields in found if fields.get("project") in projects for mark in fields.get("marks", [])}


def restore_undone(reader: Reader) -> int:
    """Let each suggestion wait again whose dismissal was undone. Returns how many there were."""
    with inbox_files.locked(reader):
        own = [dismissal for dismissal in inbox_files.dismissals(reader) if dismissal.committed]
        undone = [dismissal for dismissal in own if not os.path.exists(reader.store.path(dismissal.committed))]
        for dismissal in undone:
            inbox_files.restore(reader, dismissal)
    return len(undone)


def take_back(writer: Writer, found: list[Dismissal], review_id: str) -> None:
    with writer.acting_as(writer.caller._replace(review=review_id)), writer.transaction() as tx:
        if paths := [dismissal.committed for dismissal in found if tx.tree.get(dismissal.committed)]:
            subject = f"review: {text.count(len(paths), 'dismissal')} taken back"
            tx.commit(CommitMessage("undismiss", subject), dict.fromkeys(paths))
    with inbox_files.locked(writer):
        for dismissal in found:
            inbox_files.restore(writer, dismissal)
