"""Asking what became of a branch that had memory and is gone, where nothing shows that it was merged."""

from compounded.store.base import clock, text
from compounded.store.index import listings
from compounded.store.service import inbox
from compounded.store.service.workspace import Reader


def ask(reader: Reader) -> None:
    """The question is withdrawn if the branch comes back, or its merge shows after all."""
    db, here = reader.view()
    asked = {
        one.change["branch"]: one for one in inbox.waiting(reader) if one.kind == "branch" and one.folder == here.home
    }
    inbox.withdraw(reader, [one for key, one in asked.items() if here.states.get(key) not in ("retired", "unknown")])
    for key in set(here.vanished) - asked.keys():
        if notes := listings.of_branch(db, key):
            name = here.observed[key]["name"]
            summary = (
                f"Was the branch {name} merged? Accept to make its {text.count(len(notes), 'record')} project-wide, "
                "or dismiss if it was abandoned."
            )
            evidence = [
                inbox.observed(f"{one.kind}: {text.one_line(one.title, 120)}", one.id, clock.now()) for one in notes[:3]
            ]
            paths = [one.path for one in notes[:3]]
            inbox.offer(
                reader,
                inbox.draft(
                    "branch",
                    summary,
                    here.home,
                    "adopt branch",
                    {"branch": key},
                    evidence,
                    [f"branch {key}"],
                    "",
                    paths,
                ),
            )
