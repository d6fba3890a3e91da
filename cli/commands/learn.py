"""Filling the inbox: from past sessions and instruction files, and from what has gone stale."""

import os
from functools import partial

import click

from compounded.hooks import hosts
from compounded.store.core import clock, text
from compounded.store.core.errors import Refusal
from compounded.store.review import first_run_import, inbox, moments, reading, relations, tidying
from compounded.store.review.review import take_advice
from compounded.store.review.sources import Source
from compounded.store.review.sources import everything as every_source
from compounded.store.review.suggestion import Suggestion
from compounded.store.workspace import Reader, Writer

from .. import kit, terminal
from ..app import App
from . import review


def _without_model(reader: Reader, sources: list[Source], folder: str, start: float) -> set[str]:
    return {
        suggestion.id
        for suggestion in reading.rejections(reading.filer_for(reader, hosts.every(), folder), sources, start)
    }


def _from_failed_calls(reader: Reader, folder: str, start: float) -> set[str]:
    return reading.without_a_model(reading.filer_for(reader, hosts.every(), folder), hosts.every(), start)


def _with_model(reader: Writer, sources: list[Source], folder: str, since: float, total: int) -> set[str]:
    filer = reading.filer_for(reader, hosts.every(), folder)
    with reading.alone(reader, 5), terminal.counting("Reading", total) as step:
        progress = reading.Progress(step)
        progress.read(filer, sources, since, on_demand=True)
    take_advice(reader, progress.found)
    if progress.failures:
        raise Refusal(
            f"Not everything was read: {progress.trouble()}. What was found is in `compounded review`.",
            f"{progress.failures[-1][1].hint} `learn` goes on where it stopped, "
            "and with --no-model it lists your rejections.",
        )
    return progress.found


def _in_words(cost: reading.Estimate, titles: list[str]) -> str:
    parts = [
        text.count(number, noun)
        for number, noun in ((cost.sessions, "session"), (cost.files, "instruction file"))
        if number
    ]
    return (
        f"Reading {' and '.join(parts)} takes {text.count(cost.calls, 'call')} "
        f"through your {' and '.join(titles)} login, "
        f"with about {round(cost.tokens, -2):,} input tokens. "
        "A call that finds a lesson is followed by one that files it."
    )


@kit.command("learn")
@click.option("--transcripts", default="", metavar="DIR", shell_complete=kit.paths, help="By default this project's.")
@click.option("--since", metavar="DATE", help="Only what was said from then on.")
@click.option("--no-model", is_flag=True, help="Only the agent's mistakes, and what you typed at rejected calls.")
def learn(app: App, transcripts: str, since: str | None, no_model: bool) -> None:
    """Find lessons in past sessions, and rules in CLAUDE.md, AGENTS.md and their like.

    It says first what that costs, and takes nothing for new twice. What it finds waits in `review`.
    With --force it also reads sessions that had another log-in than the one set up here.
    """
    if transcripts and not os.path.isdir(transcripts):
        raise Refusal(f"{transcripts} is not a folder.", "name the folder that holds the transcripts.")
    start, folder = clock.period(since, None)[0], transcripts and os.path.abspath(transcripts)
    app.caller = app.caller._replace(any_login=app.force)
    app.read(Reader.refresh)
    if not no_model and not app.caller.dry_run and app.read(reading.is_under_way, 5):
        raise Refusal(
            "Another process is reading sessions for lessons.", "what it finds will wait in `compounded review`."
        )
    everything, found = app.read(every_source, hosts.every(), folder), set[str]()
    sources = [source for source in everything if source.host.has_client() and not no_model]
    if bare := [source for source in everything if source not in sources]:
        app.tell("Where there is no model, only what you typed at rejected tool calls is listed.")
        found = app.read(_without_model, bare, folder, start)
    found |= app.read(_from_failed_calls, folder, start)
    nothing = "Nothing new was found." if everything else "This project has no past sessions to read."
    if (cost := app.read(reading.estimate, sources, start)).calls:
        terminal.warn(_in_words(cost, sorted({source.host.title for source in sources})))
        if app.caller.dry_run or (terminal.is_interactive() and not app.agrees("Go ahead?")):
            nothing = "Nothing was sent."
        else:
            found |= app.write(_with_model, sources, folder, start, cost.calls)
            if not (folder or start):
                app.read(first_run_import.withdraw_learning)
    elif sources:
        nothing = "There is nothing new to read."
    if found and app.caller.dry_run:
        nothing = f"Without any call, {text.count(len(found), 'suggestion')} would be made."
    review.show(app, [suggestion for suggestion in app.read(inbox.waiting) if suggestion.id in found], nothing)


@kit.command("tidy")
@click.option("--no-model", is_flag=True, help="Compare words only. Otherwise a model looks at the doubtful pairs.")
def tidy(app: App, no_model: bool) -> None:
    """Find duplicates, contradictions, and stale notes, tasks and skills.

    It changes nothing. What it finds waits in `review`.
    """

    def work(reader: Reader) -> list[Suggestion]:
        if no_model or not app.host.has_client():
            return tidying.run(reader)
        found = tidying.run(reader, partial(relations.judge, reader, app.host))
        return found + moments.suggest(reader, app.host, hosts.every())

    with terminal.progress("Looking"):
        found = app.read(work)
    review.show(app, found, "Nothing needs tidying.")


COMMANDS = [learn, tidy]
