"""What the person has already asked for, against which a new lesson is held."""

from collections.abc import Iterator, Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

from ..core import clock, documents, files, text
from ..notes import notes
from ..rules import enforcing
from ..rules.rule import Rule
from ..search import likeness
from ..sessions import conversation
from ..skills import ledger
from ..skills.tiers import Tier
from ..workspace import Reader
from . import inbox_files, own_files
from .kinds.files import lines_added_to
from .suggestion import Suggestion

_ROOM = 12_000  # Characters of known lessons in one request.
_OF_A_FACT = 400
_NEW_LESSONS = ("add rule", "write note", "add preference", "propose skill")


class Known(NamedTuple):
    kind: (
        str  # rule, preference, note, skill, command, waiting, dismissed, or fact for a note that no lesson may replace
    )
    name: str
    text: str
    everywhere: bool = False
    place: str = ""  # Its path in the store, or its line of USER.md.
    since: str = ""  # When it last changed.
    rule: Rule | None = None
    suggestion: Suggestion | None = None  # Itself if it waits, or else the change to it that waits.
    file: str = ""  # Of a command or skill of the person's own.

    @property
    def label(self) -> str:
        return f"{self.kind}/{self.name}"


def of_suggestion(suggestion: Suggestion, kind: str = "waiting") -> Known:
    """Its label holds its name, since that means more to a model than its id."""
    name = f"{suggestion.change['name']}-{suggestion.id[:3]}"
    return Known(
        kind,
        name,
        suggestion.change["text"],
        suggestion.everywhere,
        since=suggestion.evidence[-1]["time"],
        suggestion=suggestion,
    )


def _purpose_of(path: str) -> str:
    """A command's or a skill's description or, without front matter, its start."""
    front_matter, body = documents.split(text.readable(files.read_start(path)))
    return text.one_line(body if front_matter is None else front_matter, 200)


def _accepted(reader: Reader, changes: dict[str, Suggestion]) -> Iterator[Known]:
    for rule in enforcing.here(reader).rules:
        is_global, change = rule.path.startswith("rules/"), changes.get(rule.path)
        words, since = change.change["text"] if change else rule.text, clock.modified(reader.store.path(rule.path))
        if rule.is_teams:
            since = clock.modified(f"{reader.checkout().top}/{rule.path.rpartition(':')[2]}")
        yield Known(
            "rule",
            rule.name + ("-all" if is_global else "-team" if rule.is_teams else ""),
            words,
            is_global,
            rule.path,
            since,
            rule,
            change,
        )
    for number, line in enumerate(reader.preferences().lines, 1):
        yield Known("preference", str(number), line, True, line)
    for row in notes.listing(reader) if reader.exists else ():
        is_global = row["scope"] == "global"
        if row["kind"] == "topic" and row["type"] == "feedback" and "teamFile" not in row:
            since = clock.modified(reader.store.path(row["path"]))
            yield Known("note", row["name"], row["text"] or row["title"], is_global, row["path"], since)
        elif text.opens_with(row["text"], row["title"]):
            yield Known("fact", row["id"], row["text"][:_OF_A_FACT], is_global)
        else:
            yield Known("fact", row["id"], f"{row['title']}: {row['text']}"[:_OF_A_FACT], is_global)
    for skill in reader.skills() if reader.exists else ():
        if skill.tier is not Tier.REJECTED and conversation.is_for_here(reader, skill):
            steps = ledger.main_file(reader.tree(), skill.name, skill.version) if skill.project else b""
            yield Known("skill", skill.name, text.readable(steps) or skill.description)
    for name, path in own_files.commands(reader).items():
        if not (reader.exists and reader.skills(name)):
            yield Known("command", name, " ".join([_purpose_of(path), *lines_added_to(reader, path)]), file=path)


def of_advice(reader: Reader) -> list[Known]:
    """The person's own advice that holds here, as much as fits a request."""
    rules = takewhile(lambda known: known.kind == "rule", _accepted(reader, {}))
    return [
        known for known in rules if known.rule and not (known.rule.holds or known.rule.is_teams or known.rule.review)
    ][-60:]


def everything(reader: Reader) -> list[Known]:
    """All that holds, waits or was lately dismissed in this project. What a suggestion would replace is left out."""
    home = reader.checkout().home

    def is_here(suggestion: Suggestion) -> bool:
        return suggestion.kind != "rejection" and (suggestion.folder == home or suggestion.everywhere)

    waiting = [*filter(is_here, [*inbox_files.waiting(reader), *inbox_files.waiting(reader, inbox_files.UNRIPE)])]
    dismissed = (dismissal.suggestion for dismissal in inbox_files.dismissals(reader) if dismissal.suggestion)
    replaced = {place for suggestion in waiting for place in suggestion.change.get("replaces", ())}
    changes = {suggestion.paths[0]: suggestion for suggestion in waiting if suggestion.action == "change rule"}
    return [
        *(known_lesson for known_lesson in _accepted(reader, changes) if known_lesson.place not in replaced),
        *(of_suggestion(suggestion) for suggestion in waiting if suggestion.action in _NEW_LESSONS),
        *(
            of_suggestion(suggestion, "dismissed")
            for suggestion in dismissed
            if is_here(suggestion) and suggestion.action in _NEW_LESSONS
        ),
    ]


def nearest(known: Sequence[Known], lessons: Sequence[str]) -> list[Known]:
    """As many as fit a request, taking in turn the nearest that is left to each lesson. Words only propose these."""
    gists = [likeness.gist(known_lesson.text[:2000]) for known_lesson in known]

    def ranked(words: frozenset[str]) -> list[int]:
        return sorted(range(len(known)), key=lambda at: -len(words & gists[at]) / (len(gists[at]) + 2) ** 0.5)

    rankings = [ranked(likeness.gist(lesson)) for lesson in lessons]
    chosen, room = list[int](), _ROOM
    for at in dict.fromkeys(at for row in zip_longest(*rankings) for at in row):
        if (room := room - min(len(known[at].text), 2000) - len(known[at].label)) < 0:
            break
        chosen.append(at)
    return [known[at] for at in sorted(chosen)]
