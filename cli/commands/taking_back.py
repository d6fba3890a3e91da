"""Undoing and purging."""

import click

from compounded.store.core import limits, text
from compounded.store.core.errors import Refusal
from compounded.store.history import taking_back
from compounded.store.review import review

from .. import kit, terminal
from ..app import App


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
    if session is not None:
        result = app.write(taking_back.undo_session, session)
    elif revision:
        result = app.write(taking_back.undo_commit, revision)
    else:
        result = app.write(review.undo_latest)
    app.done(result, result["subject"])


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


COMMANDS = [undo_commit, purge_history]
