"""One entry of the table: all that the inbox needs to know about one kind of suggestion."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from ...core import text
from ...search import likeness
from ...workspace import Reader, Writer
from ..suggestion import Evidence, Suggestion

Change = TypeVar("Change")


@dataclass(frozen=True)
class Kind(Generic[Change]):
    """Its schema is the entry named `action` in schemas/suggestion_changes.json."""

    action: str
    change: type[Change]
    identity: Callable[[Change, Suggestion], list[str]]  # Two suggestions are duplicates if they share one of these.
    apply: Callable[[Writer, Change, Suggestion], object] | None  # None where it takes a host, which the caller has.
    still_applies: Callable[[Reader, Change, Suggestion], bool] = lambda *_: True
    card: Callable[[Change, Suggestion], list[str]] = lambda *_: []  # Lines to show below the evidence.
    find: Callable[[Reader], Iterable[Suggestion]] = lambda _: ()  # Those that follow from the store's own state.
    decline: Callable[[Writer, Change], object] = lambda *_: None  # What a no does, beside being remembered.

    def draft(
        self,
        label: str,
        summary: str,
        change: Change,
        evidence: list[Evidence],
        *,
        folder: str = "",
        wording: str = "",
        paths: Sequence[str] = (),
        basis: str = "",
    ) -> Suggestion:
        """A suggestion of this kind. One that has the same `wording` but for its form is a duplicate too."""
        gist = likeness.hashed(wording)
        fields = cast("dict[str, Any]", change)
        suggestion = Suggestion(
            "", label, summary, folder, self.action, fields, evidence, [], gist, [*paths], {}, "", basis
        )
        keys = [text.digest(key) for key in self.identity(change, suggestion)]
        return suggestion._replace(id=keys[0][:8], dedupe_keys=keys, summary=text.one_line(summary, 400))


def free_name(wanted: str, taken: set[str]) -> str:
    names = (wanted, *(f"{wanted}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def lesson_identity(name: str, words: str, suggestion: Suggestion) -> str:
    """A model's short name for a lesson says too little by itself."""
    if suggestion.kind == "rejection":
        return f"{suggestion.folder} rejection {words.lower()}"
    return f"{suggestion.folder} {name} {words}"
