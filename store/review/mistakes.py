"""The agent's own mistakes: the same failing call, with the same remedy, in several sessions. No model is asked."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..core import clock, files, local_state, text
from ..core.errors import Refusal
from ..core.files import Json
from ..rules import enforcing
from ..sessions import past_sessions
from ..workspace import Reader
from . import failed_calls, inbox, own_files, triggers
from .failed_calls import MISUSE, UNTOLD, Failure
from .kinds import rules
from .kinds.files import FileEdit
from .sources import Source
from .suggestion import Suggestion, observed

_SESSIONS, _ENOUGH = 100, 3
_UNIQUE = 20  # Letters from which a call's id is taken to be random, and not a counter.
_USUAL = 0.4  # The share of a mistake's sessions in which its remedy must have been the way out.
_DOOMED = 0.7  # The share of a call's runs that must fail for a check to hold it.
_WAYS = ("without", "behind", "with", "from", "first", "instead", "other")  # The likelier remedy first.

Seen = list[tuple[str, Failure]]  # Each with its session.


class Mistake(NamedTuple):
    pattern: str
    seen: Seen
    remedy: tuple[str, str, str]
    is_doomed: bool


def _of_session(source: Source, clean: past_sessions.Cleaner) -> Json:
    steps = failed_calls.steps_of(source.host.log.entries(source.path))
    passed = (run for step in steps if step and not step.error for run in step.runs)
    failures = [failure for failure in failed_calls.failures(steps) if clean(repr(failure), 20_000) == repr(failure)]
    return {"passed": Counter(name for run in passed for name in failed_calls.patterns_of(run)), "failures": failures}


def _gathered(reader: Reader, sessions: Sequence[Source], since: float) -> tuple[Seen, Counter[str]]:
    """Each session is read once, until it grows."""
    cache = local_state.failed_calls(reader)
    known, found, clean = cache.load(reader), {}, past_sessions.cleaner(reader)
    seen, passed = Seen(), Counter[str]()
    for source in sessions[-_SESSIONS:]:
        with suppress(Refusal, OSError):
            found[source.key] = summary = known.get(source.key) or _of_session(source, clean)
            seen += [(source.where, Failure(*failure)) for failure in summary["failures"]]
            passed.update(summary["passed"])
    if found.keys() != known.keys() and reader.settings.sessions_index:
        cache.save(reader, found)
    first: dict[str, str] = {}  # A resumed or forked session repeats the calls of the one that it goes on from.
    own = (
        (where, failure)
        for where, failure in seen
        if len(failure.call) < _UNIQUE or first.setdefault(failure.call, where) == where
    )
    return [entry for entry in own if not 0 < clock.seconds(entry[1].time) < since], passed


def _kind_of(error: str) -> str:
    """An error without what differs from one occasion to the next."""
    return re.sub(r"\S*[/\d]\S*", "", error)[:60]


def _sessions_in(seen: Seen) -> int:
    return len({where for where, _ in seen})


def _remedy(seen: Seen) -> tuple[str, str, str] | None:
    """The usual way out. A call that misuses a program is a mistake even if the ways out differ."""
    sessions = {(where, (way, old, new)) for where, failure in seen for way, old, new in failure.remedies}
    counts = Counter(remedy for _, remedy in sessions)
    usual = [remedy for remedy, count in counts.items() if count >= max(_ENOUGH, _USUAL * _sessions_in(seen))]
    is_misuse = re.search(MISUSE, seen[-1][1].error)
    if usual := [remedy for remedy in usual if remedy[0] != "other" or is_misuse]:
        most = max(counts[remedy] for remedy in usual)
        return min(
            (remedy for remedy in usual if counts[remedy] >= 0.6 * most),
            key=lambda remedy: (_WAYS.index(remedy[0]), -counts[remedy], remedy),
        )
    return ("none", "", "") if is_misuse and re.search("(?i)option|flag|skill", seen[-1][1].error) else None


def _is_named(pattern: str, error: str) -> bool:
    return bool(re.search(MISUSE, error) and re.search(rf"\b{re.escape(pattern.split()[-1].lstrip('-'))}\b", error))


def _is_doomed(pattern: str, seen: Seen, passed: int) -> bool:
    """A pipe makes some failures look like successes, so less proof is needed where the error names the word."""
    share, error = len(seen) / (len(seen) + passed), seen[-1][1].error
    return error != UNTOLD and share >= (_DOOMED / 2 if _is_named(pattern, error) else _DOOMED)


def found_in(seen: Seen, passed: Counter[str]) -> Iterator[Mistake]:
    groups: dict[tuple[str, str], Seen] = {}
    for where, failure in seen:
        for pattern in failure.patterns:
            groups.setdefault((pattern, _kind_of(failure.error)), []).append((where, failure))
            if not re.search(MISUSE, failure.error) and failure.error != UNTOLD:  # One remedy may mend several errors.
                groups.setdefault((pattern, _kind_of(UNTOLD)), []).append((where, failure._replace(error=UNTOLD)))
    mistakes = [
        Mistake(pattern, group, remedy, _is_doomed(pattern, group, passed[pattern]))
        for (pattern, _), group in groups.items()
        if _sessions_in(group) >= _ENOUGH and (remedy := _remedy(group))
    ]

    def rank(mistake: Mistake) -> tuple[object, ...]:
        """Of the names for the same failures: one that the error gives, and else one that says enough."""
        words, error = mistake.pattern.split(), mistake.seen[-1][1].error
        is_named = (len(words) > 1 or "command not found" in error) and _is_named(mistake.pattern, error)
        mended = [(where, failure) for where, failure in mistake.seen if mistake.remedy in map(tuple, failure.remedies)]
        reach = (
            _sessions_in(mistake.seen) if mistake.is_doomed else _sessions_in(mended) ** 2 / _sessions_in(mistake.seen)
        )
        is_short = mistake.is_doomed and words[-1][0] != "-"  # An option belongs to its whole subcommand.
        size = abs(len(words) - 2) if is_short else -len([word for word in words if word[0] != "-"])
        return (
            not mistake.is_doomed,
            -reach,
            not is_named,
            error == UNTOLD,
            size,
            len(words),
            mistake.pattern,
        )

    taken, names = set[tuple[str, str]](), set[str]()
    for mistake in sorted(mistakes, key=rank):
        own = [(where, failure) for where, failure in mistake.seen if (where, failure.time) not in taken]
        if _sessions_in(own) >= max(_ENOUGH, _sessions_in(mistake.seen) / 2) and (
            mistake.is_doomed or mistake.remedy[0] != "none"
        ):
            taken |= {(where, failure.time) for where, failure in mistake.seen}
            if mistake.pattern not in names:
                names.add(mistake.pattern)
                yield mistake


def _words(mistake: Mistake, top: str) -> str:
    (way, old, new), failure = mistake.remedy, mistake.seen[-1][1]
    if not failure.is_shell:
        return f"There is no skill `{mistake.pattern.split()[-1]}` here. Do that job without the Skill tool."
    folder = os.path.relpath(new, top) if os.path.isabs(new) and files.is_inside(new, top) else new
    remedy = {
        "without": f"Run it without `{old}`.",
        "behind": f"Run it as `{new} {mistake.pattern}`.",
        "with": f"Run it with `{new}`.",
        "from": "Run it from the project's top folder." if folder == "." else f"Run it from `{folder}`.",
        "first": f"Run `{new}`, and then try it again.",
        "instead": f"Use `{new}` in place of `{old}`.",
        "other": f"Use `{new}` instead.",
        "none": "Do it without that.",
    }[way]
    if mistake.is_doomed:
        return f"`{mistake.pattern}` fails here: “{failure.error}”. {remedy}"
    error = "" if failure.error == UNTOLD else f" with “{failure.error}”"
    return f"If `{mistake.pattern}` fails{error}, {remedy[0].lower()}{remedy[1:]}"


def _fixed(line: str, mistake: Mistake, words: str) -> str:
    """The command itself is put right where the remedy lies within it. Otherwise the remedy follows the line."""
    (way, old, new), own = mistake.remedy, mistake.pattern.split()
    found = re.search(rf"(?:^\s*|`|&& ){re.escape(mistake.pattern)}(?![\w:-])", line)
    if found and (way == "behind" or (way in ("without", "instead") and old in own)):
        right = [new, *own] if way == "behind" else [new if word == old else word for word in own]
        start = found.end() - len(mistake.pattern)
        return line[:start] + " ".join(filter(None, right)) + line[found.end() :]
    return f"{line} {'# ' * line.lstrip().startswith(mistake.pattern)}{words}"


def _fix(reader: Reader, mistake: Mistake, words: str) -> FileEdit | None:
    """The line of the project's instructions that leads the agent into a mistake, and that line put right."""
    way, old, _ = mistake.remedy
    wanted = [rf"(?:^\s*|`|&& ){re.escape(mistake.pattern)}(?![\w:-])"]
    if way == "without" and old[0] != "-":
        wanted.append(rf"(?i)\b(?:always|must|every|all)\b.*`{re.escape(old)}`")
    lines = list(own_files.lines(reader))
    for path, number, line in (entry for pattern in wanted for entry in lines if re.search(pattern, entry[2])):
        if words in line or re.search(r"(?i)\b(?:not|never|don't|fails?)\b", line.partition(".")[0]):
            return None
        return {"path": path, "line": number, "old": line, "new": _fixed(line, mistake, words)}
    return None


def _suggestion(reader: Reader, mistake: Mistake) -> Suggestion:
    home, words = reader.checkout().home, _words(mistake, reader.checkout().top)
    way, _, new = mistake.remedy
    fields: Json = {"command": [mistake.pattern]}
    if not mistake.seen[-1][1].is_shell:
        tool, _, name = mistake.pattern.partition(" ")
        fields = {"tool": [tool], "matches": [rf'(?:^|["\s/]){re.escape(name)}(?:$|["\s])']}
    elif (
        not mistake.is_doomed
        or way in ("from", "first", "instead")
        and mistake.remedy[1] not in mistake.pattern.split()
    ):
        fields["level"] = "advise"  # A check could not tell the call that was put right from the one that fails.
    else:  # A rule takes `python3` or `./mvnw` for the same program, and here that is the very difference.
        fields["matches"] = [rf"(?<![\w./-]){re.escape(mistake.pattern.split()[0])}(?![\w.-])"]
        fields |= {"unless": [rf"{re.escape(new)}(?![\w:-])"]} if way in ("with", "behind") else {}
    name = "-".join(re.findall(r"[a-z0-9]+", f"{mistake.pattern} fails".lower()))[:50].strip("-")
    change: rules.NewRule = {"name": name, "text": words, "trigger": fields, "subject": "mistakes"}
    if mistake.is_doomed and (fix := _fix(reader, mistake, words)):
        change["fix"] = fix
    last = dict(mistake.seen)
    evidence = [observed(f"It failed in {text.count(len(last), 'session')}.")]
    evidence += [observed(failure.error, where, failure.time) for where, failure in list(last.items())[-3:]]
    suggestion = rules.ADD_RULE.draft("mistake", words, change, evidence, folder=home)
    key = text.digest("mistake", home, mistake.pattern)
    return suggestion._replace(id=key[:8], dedupe_keys=[key])


def suggest(reader: Reader, sessions: Sequence[Source], since: float) -> list[Suggestion]:
    """Each mistake is offered once, also if the person later deletes its rule, or a wider name comes to fit it."""
    everywhere, home = local_state.OFFERED_MISTAKES.load(reader), reader.checkout().home
    offered, known, new = everywhere.get(home, {}), {rule.name for rule in enforcing.here(reader).rules}, []
    for mistake in found_in(*_gathered(reader, sessions, since)):
        words, suggestion = set(map(text.digest, mistake.pattern.split())), _suggestion(reader, mistake)
        is_had = any(words <= {*old.split()} or words >= {*old.split()} for old in offered.values())
        if not (is_had or suggestion.change["name"] in known) and triggers.rule_with(suggestion.change["trigger"]):
            offered[text.digest(suggestion.change["name"])] = " ".join(sorted(words))
            new.append(suggestion)
    kept = inbox.offer_all(reader, new)
    if new:
        local_state.OFFERED_MISTAKES.save(reader, {**everywhere, home: offered})
    return kept
