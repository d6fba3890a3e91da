"""Undoing, restoring, running with memory as it was, and purging."""

import os

import click

from compounded.hooks import hosts
from compounded.store.core import limits, system, text
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.history import history, rewound, taking_back
from compounded.store.review import review

from .. import kit, terminal
from ..app import App

_ENDS_A_BISECT = 128  # With a lower status, git would blame the commit for a failure of ours.


@kit.command("undo")
@click.argument("revision", default="", metavar="[REV]")
@click.option("--session", metavar="ID", help="Take back everything that one session taught.")
def undo_commit(app: App, revision: str, session: str | None) -> None:
    """Take back a commit with a new one.

    By default the last, passing over the store's own bookkeeping, such as noting that a branch was merged.
    After a review, it takes back all of that review, dismissals too.
    """
    if revision and session is not None:
        raise click.UsageError("Give either a commit or --session.")

    def work(consent: bool) -> Json:
        app.caller = app.caller._replace(may_write_outside=consent)
        return app.write(review.undo, revision, session)

    result = app.with_consent("Undoing", work)
    app.done(result, result["subject"])


@kit.command("restore")
@click.argument("target", required=False, shell_complete=kit.completing("skill"))
@click.option("--at", "when", required=True, metavar="WHEN", help="A commit, a date, or a session for its start.")
def restore(app: App, target: str | None, when: str) -> None:
    """Return all of memory, or one thing, to how it was. It shows the difference first, and `undo` takes it back."""
    app.read(history.catch_up)
    plan = app.workspace.write(app.caller._replace(dry_run=True), taking_back.restore, when, target).value
    if not plan["diff"]:
        app.done(plan, f"{target or 'Memory'} is as it was then.")
        return
    if app.output == "text" and not app.quiet:
        terminal.page(terminal.patch(plan["diff"]))
    writing = f" It {plan['acts']}." if plan["outside"] else ""
    app.require_consent(f"This returns {target or 'all of memory'} to how it was at {when}.{writing}")
    app.caller = app.caller._replace(may_write_outside=bool(writing))
    result = app.write(taking_back.restore, when, target)
    is_in_no_commit = result["outside"] and not (result["commit"] or app.caller.dry_run)
    app.done(
        result, "Restored. No commit had that change, so `undo` does not bring it back." if is_in_no_commit else ""
    )


@kit.command("at", context_settings={"allow_interspersed_args": False})
@click.argument("when")
@click.argument("command", nargs=-1, metavar="-- COMMAND...", type=click.UNPROCESSED)
def run_at(app: App, when: str, command: tuple[str, ...]) -> None:
    """Run an agent, or any command, with memory as it was then. Nothing is changed or learned.

    WHEN is a commit, a date, or a session for its start. The exit status is the command's.
    """
    words = list(command[1:] if command[:1] == ("--",) else command)
    if not words or (command[0] != "--" and "--" in command[1:4] and not system.which(command[0])):
        raise click.UsageError('Give one WHEN and a command, as in: compounded at "last tuesday" -- claude')
    if app.caller.dry_run:
        app.done({"at": app.read(history.point, when).commit}, f"{words[0]} would run with memory as it was at {when}.")
        return
    try:
        status = app.read(rewound.run, when, words, hosts.prepare_rewound)
    except Refusal as refusal:
        if not os.path.exists(f"{app.workspace.root}/.git/BISECT_START"):
            raise
        terminal.warn(f"Error: {refusal.cause}")
        status = _ENDS_A_BISECT
    raise click.exceptions.Exit(status)


@kit.command("purge")
@click.argument("target", required=False, shell_complete=kit.completing("skill"))
@click.option("--text", "secret", help="A text to remove wherever it occurs. With -, it is read from standard input.")
@click.option("--push", is_flag=True, help="Only replace the sync remote's history, after an earlier purge.")
def purge_history(app: App, target: str | None, secret: str | None, push: bool) -> None:
    """Remove a text, a note, a task or a skill from all history, for good."""
    if [bool(target), bool(secret), push].count(True) != 1:
        raise click.UsageError("Give one of a target, --text and --push.")
    if secret == "-" and not (
        secret := text.decode(kit.read_stdin("The text", limits.RECORD_TEXT), "The text").strip("\n")
    ):
        raise Refusal("Standard input held no text to purge.", "pipe the text in.")
    owners = app.read(taking_back.owners_of, target) if target else []
    pushing = " and force-pushes it to the sync remote" if app.settings.sync_url else ""
    app.require_consent(f"This rewrites the store's history{pushing}, and cannot be undone.")
    with terminal.progress("Purging"):
        result = app.write(taking_back.purge_history, secret or "", owners)
    if app.caller.dry_run:
        app.done(result, f"it would be taken out of {text.count(result['commits'], 'commit')}.")
        return
    opening = "Purged. If it was a credential, revoke it. Copies that cannot be reached from here:"
    app.done(result, "\n- ".join([opening, *result["out_of_reach"]]))


COMMANDS = [undo_commit, restore, run_at, purge_history]
