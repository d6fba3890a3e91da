"""Searching, and asking what a prompt would recall."""

import json
import os
import sys
from collections.abc import Iterator
from itertools import islice

import click

from compounded.hooks import hosts
from compounded.store.core import clock, documents, kinds, text
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.notes import recalling
from compounded.store.search import search, second_stage
from compounded.store.workspace import Reader

from .. import kit, terminal
from ..app import App

_TYPES = {name: [kind.name] for kind in kinds.KINDS.values() for name in (kind.name, kind.plural)}
_TYPES |= {name: [kind] for kind in ("topic", "skill", "rule", "preference") for name in (kind, f"{kind}s")}
_TYPES |= dict.fromkeys(("note", "notes"), [kind.name for kind in kinds.NOTES])


def _place(row: Json) -> str:
    marks = ["retired" if "retired" in row else "", "team" if row.get("scope") == "team" else ""]
    return " ".join(filter(None, [row.get("project"), row.get("folder"), *marks]))


def _beyond_the_title(hit: search.Hit) -> str:
    if text.opens_with(hit.body, hit.title):
        return text.run_in(hit.body.strip().partition("\n")[2], 80)
    return text.run_in(hit.body, 80)


def _project_named_by(app: App, words: tuple[str, ...]) -> str:
    """As in cmem, the last word names the project if it is the path of one that has memory."""
    path = words[-1]
    if len(words) == 1 or not path.startswith((".", "/", "~")) or not os.path.isdir(path):
        return ""
    there = app.workspace.read(app.caller._replace(folder=os.path.abspath(path)), Reader.checkout)
    if path != "." and not (there.projects and os.path.samefile(there.top, path)):
        return ""
    if there.top != app.read(Reader.checkout).top:
        app.tell(f"This searches the project in {there.top}. To look for that path, put it first.")
    return path


def find(
    app: App, words: tuple[str, ...], only: list[str], all_branches: bool, limit: int | None, all_projects: bool = False
) -> None:
    path = _project_named_by(app, words)
    limit = limit or (20 if app.output == "text" else 0)
    app.stand_in(path)
    asked = " ".join(words[: -1 if path else None])
    found, standing = app.read(
        lambda reader: (
            recalling.find(reader, asked, only, all_branches, limit, all_projects),
            recalling.standing(reader, asked, only, all_projects),
        )
    )
    rows = [(row, _beyond_the_title(hit)) for hit, row in found]
    rows = [
        *((row, "") for row in standing if row["score"] == 1),
        *rows,
        *((row, "") for row in standing if row["score"] < 1),
    ]
    rows = rows[: limit or None]
    cells = [(kinds.word_for(row["kind"]), row["id"], _place(row), row["title"], start) for row, start in rows]
    app.show(
        [row for row, _ in rows], lambda: terminal.table(("KIND", "ID", "", "TITLE", ""), cells, "Nothing matches.")
    )


def _has_more(reader: Reader, words: str) -> bool:
    from compounded.store.sessions import past_sessions

    try:
        return past_sessions.mention(reader, words)
    except Refusal:  # It is only a hint.
        return False


@kit.command("search")
@click.argument("words", nargs=-1)
@click.option("--type", "only", type=click.Choice(list(_TYPES), False), multiple=True, metavar="KIND")
@click.option("--limit", type=click.IntRange(1), help="20 by default, where JSON is not cut short. For sessions, 10.")
@click.option("--all-branches", "--all", is_flag=True, help="Read the memory of every branch.")
@click.option("--all-projects", is_flag=True, help="Read the memory, or the sessions, of every project.")
@click.option("--sessions", is_flag=True, help="Search past sessions. A path finds those that changed the file.")
@click.option("--since", metavar="DATE", help="Only sessions from then on.")
@click.option("--around", metavar="SESSION:TURN", help="Read the turns around a hit in a past session.")
def search_all(
    app: App,
    words: tuple[str, ...],
    only: tuple[str, ...],
    limit: int | None,
    all_branches: bool,
    all_projects: bool,
    sessions: bool,
    since: str | None,
    around: str | None,
) -> None:
    """Search notes, rules and skills, or past sessions. The best match comes first."""
    if bool(words) == bool(around):
        raise click.UsageError("Give either some words or --around.")
    if (since and not sessions) or (sessions and only):
        raise click.UsageError("--since is only for --sessions, and --type is not for it.")
    if sessions or around:
        from .. import past_sessions

        if around:
            past_sessions.around(app, around, all_projects)
        else:
            past_sessions.find(app, " ".join(words), all_projects, clock.period(since, None)[0], limit or 10)
        return
    find(app, words, [kind for name in only or _TYPES for kind in _TYPES[name]], all_branches, limit, all_projects)
    if app.output == "text" and not only and app.read(_has_more, " ".join(words)):
        app.tell("Past sessions have more: add --sessions.")


def _explained(hit: search.Hit) -> Json:
    evidence = hit.evidence
    numbers = {
        "lexical": evidence.lexical,
        "strength": evidence.strength,
        "overlap": evidence.overlap,
        "cosine": evidence.cosine,
        "confidence": hit.confidence,
    }
    return {"matched": evidence.matched, **{key: value and round(value, 3) for key, value in numbers.items()}}


def _rows(found: list[recalling.Found], explain: bool) -> list[Json]:
    return [row | ({"explain": _explained(hit)} if explain else {}) for hit, row in found]


def _queries() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        if line.strip():
            query = documents.parse_object(line, f"Line {number}").get("query")
            if not isinstance(query, str):
                raise Refusal(f"Line {number} has no query.", 'write each line as {"query": "..."}.')
            yield query


def _learn_ordinary_prompts(reader: Reader) -> None:
    """What a session's start does in the background, so that the gate is the one that a hook would apply."""
    from compounded.store.sessions import indexing

    indexing.update(reader, hosts.every())


def _answer_batch(app: App, gate: bool, limit: int, explain: bool, deep: bool) -> None:
    queries = _queries()
    unanswered = list(islice(queries, 1))  # Outside the work, which runs again if the index proves damaged.

    def work(reader: Reader) -> None:
        with recalling.recaller(reader, deep) as ask:
            while unanswered:
                terminal.write(json.dumps(_rows(ask(unanswered[0], gate, limit), explain)))
                unanswered[:] = islice(queries, 1)

    app.read(work)


@kit.command("recall")
@click.argument("words", nargs=-1, metavar="TEXT")
@click.option("--no-gate", is_flag=True, help="Give the nearest memories even if none seems relevant.")
@click.option("--limit", type=click.IntRange(1), default=5)
@click.option("--explain", is_flag=True, help="Show the evidence, for what was held back too.")
@click.option("--batch", is_flag=True, help='Read {"query": ...} lines, and print one JSON array a line.')
@click.option("--deep", is_flag=True, help="Run the second stage too, which recalls by meaning.")
def recall(app: App, words: tuple[str, ...], no_gate: bool, limit: int, explain: bool, batch: bool, deep: bool) -> None:
    """Show what a prompt would recall."""
    if batch == bool(words):
        raise click.UsageError("Give either a prompt or --batch.")
    if deep:
        try:
            with terminal.progress("Preparing the model"):
                hosts.ensure_packages("semantic")
                app.read(second_stage.prepare)
        except Refusal as refusal:
            app.tell(f"Only the first stage ran. {refusal.cause} Hint: {refusal.hint}")
            deep = False
    app.read(_learn_ordinary_prompts)
    if batch:
        _answer_batch(app, not no_gate, limit, explain, deep)
        return
    prompt = " ".join(words)
    found = _rows(app.read(recalling.recall, prompt, not no_gate, limit, deep), explain)
    near = [lesson.hit for lesson in app.read(recalling.recall, prompt, False, limit, deep)] if explain else []
    sent = [(row["kind"], row["id"]) for row in found]
    lines = terminal.table(
        ("KIND", "ID", "SCORE", "TITLE"),
        [(kinds.word_for(row["kind"]), row["id"], row["score"], row["title"]) for row in found],
        "Nothing is recalled.",
    )
    if near:
        cells = [
            (
                hit.id,
                "yes" if (hit.kind, hit.id) in sent else "no",
                *list(_explained(hit).values())[1:],
                " ".join(hit.evidence.matched),
            )
            for hit in near
        ]
        headings = ("ID", "SENT", "BM25", "STRENGTH", "OVERLAP", "COSINE", "CONFIDENCE", "MATCHED")
        lines = [*lines, "", "The gate opens at a confidence of 1.", terminal.Table(headings, cells)]
    app.show(found, lambda: lines)


COMMANDS = [search_all, recall]
