"""Skills and the trust ladder."""

import os
from collections.abc import Callable

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.hooks import native, verifier, view_files
from compounded.hooks.event import BACKGROUND
from compounded.store.base import limits, text
from compounded.store.base.files import Json
from compounded.store.index import database
from compounded.store.model import layout
from compounded.store.model.ladder import Skill
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import Blob, snapshot
from compounded.store.service import access, expiry
from compounded.store.skills import catalog, folders, ledger, moves, proposals

_NONE_YET = "No skills yet. Claude proposes them as it works, or try `compounded skill propose FOLDER --hint TEXT`."
_candidate = click.option("--candidate", is_flag=True, help="Act on the candidate, not on the live version.")
_reason = click.option("--reason", default="", help="Why, for the log.")
group = kit.Group("skill", help="Propose, inspect and restore skills.")


def _change(app: App, work: Callable[[Transaction], Skill]) -> None:
    with access.writing(app.store) as tx:
        skill = work(tx)
        row = catalog.row(tx.tree, skill)
    app.store.notices = [notice for notice in app.store.notices if notice not in app.store.subjects]
    app.done(row, "" if app.store.subjects else f"{skill.name} is {skill.tier}, as before.")


def _rows(app: App) -> list[Json]:
    access.refresh(app.store)
    expiry.reject_stale(app.store, database.skills(app.store))
    rows = database.skills(app.store)
    return [
        {**row, "problem": row["pending"] and verifier.problem(app.store, row["pending"]["version"])} for row in rows
    ]


@group.command("propose")
@click.argument("path", shell_complete=kit.paths)
@click.option("--hint", required=True, help="A later task that would test the skill.")
@click.option("--name", default="", help="Used where SKILL.md has no name.")
@click.option("--approve", is_flag=True, help="Approve its shell lines, allowed-tools and hooks.")
def propose(app: App, path: str, hint: str, name: str, approve: bool) -> None:
    """Propose a skill or a revision: a folder, a SKILL.md, or - for standard input."""
    piped = {folders.MAIN_FILE: Blob.of(kit.read_stdin("SKILL.md", limits.DOCUMENT))} if path == "-" else None
    if not piped and not name and os.path.exists(path):
        name = os.path.basename(os.path.abspath(path if os.path.isdir(path) else os.path.dirname(path)))

    def work(tx: Transaction) -> Skill:
        skill = proposals.propose(
            tx,
            lambda: piped or folders.read_source(path),
            hint,
            name,
            lambda one: native.has_skill(one, "."),
            app.force,
        )
        version = skill.versions[skill.candidate or skill.live]
        held = view_files.privileges(folders.parse(ledger.main_file(tx.tree, skill.name, version.id), skill.name))
        if held and not (approve or version.approved):
            command = f"compounded skill approve {skill.name}" + " --candidate" * bool(skill.candidate)
            app.store.tell(f"Its {' and '.join(held)} stay out of Claude Code until the person runs `{command}`.")
        return moves.approve(tx, skill.name, True) if approve else skill

    _change(app, work)


@group.command("list")
@click.option("--tier", type=click.Choice(layout.TIERS, False))
@click.option("--all", "_", is_flag=True, hidden=True)
def list_skills(app: App, tier: str | None, _: bool) -> None:
    """List skills, each with its live version."""
    rows = [row for row in _rows(app) if tier in (None, row["tier"])]
    cells = [(row["name"], row["tier"], "pinned" * row["pinned"], row["uses"], row["description"]) for row in rows]
    app.show(rows, lambda: terminal.table(("NAME", "TIER", "", "USES", "DESCRIPTION"), cells, _NONE_YET))


@group.command("show")
@kit.skill_name
@_candidate
def show(app: App, name: str, candidate: bool) -> None:
    """Show a skill with its record."""
    access.refresh(app.store)
    with snapshot(app.store) as tree:
        skill = ledger.require(tree, name)
        version = (candidate and skill.candidate) or skill.live
        row: Json = catalog.row(tree, skill) | {"files": sorted(ledger.content(tree, skill.name, version))}
        row["content"] = text.decode(ledger.main_file(tree, skill.name, version))
    row["problem"] = skill.pending and verifier.problem(app.store, skill.pending.id)
    shown = ("tier", "version", "uses", "corrections", "next", "hint", "reason", "candidate", "problem", "record")
    facts = [(key, row[key]) for key in shown if row[key] not in (None, "")] + [("files", ", ".join(row["files"]))]
    app.show(row, lambda: [terminal.heading(skill.name), terminal.Table(("", ""), facts), "", row["content"].rstrip()])


@group.command("use")
@kit.skill_name
def use(app: App, name: str) -> None:
    """Record a clean use by hand."""
    _change(app, lambda tx: moves.use(tx, name, "clean", "recorded by a command"))


@group.command("correct")
@kit.skill_name
@_reason
def correct(app: App, name: str, reason: str) -> None:
    """Record a use that went wrong."""
    _change(app, lambda tx: moves.use(tx, name, "corrected", reason.rstrip(".") or "the person said so"))


@group.command("versions")
@kit.skill_name
def versions(app: App, name: str) -> None:
    """List a skill's versions, each with its own record."""
    access.refresh(app.store)
    with snapshot(app.store) as tree:
        rows = catalog.versions(ledger.require(tree, name, removed_too=True))
    keys = ("number", "version", "state", "tier", "uses", "corrections")
    cells = [(*(row[key] for key in keys), terminal.when(row["created"])) for row in rows]
    app.show(rows, lambda: [terminal.Table(("#", *map(str.upper, keys[1:]), "CREATED"), cells)])


@group.command("diff")
@kit.skill_name
@click.argument("old", required=False)
@click.argument("new", required=False)
def diff(app: App, name: str, old: str | None, new: str | None) -> None:
    """Compare versions: by default the live one with its candidate, or with the one before it."""
    access.refresh(app.store)
    with snapshot(app.store) as tree:
        skill = ledger.require(tree, name)
        first, second = catalog.default_pair(skill)
        if old:
            first, second = ledger.find_version(skill, old), ledger.find_version(skill, new) if new else skill.live
        patch = catalog.diff(tree, skill.name, first, second)
    app.show({"name": skill.name, "from": first, "to": second, "diff": patch}, lambda: terminal.patch(patch))


@group.command("rollback")
@kit.skill_name
@click.argument("version", default="")
def rollback(app: App, name: str, version: str) -> None:
    """Restore an earlier version, at the tier that it had."""
    _change(app, lambda tx: moves.rollback(tx, name, version))


@group.command("approve")
@kit.skill_name
@_candidate
def approve_version(app: App, name: str, candidate: bool) -> None:
    """Let this version's shell lines, allowed-tools and hooks reach Claude Code."""
    _change(app, lambda tx: moves.approve(tx, name, candidate))


@group.command("reject")
@kit.skill_name
@_candidate
@_reason
def reject(app: App, name: str, candidate: bool, reason: str) -> None:
    """Reject a skill's candidate or, if it has none, the skill."""
    _change(
        app,
        lambda tx: moves.move(tx, name, "rejected", candidate or bool(ledger.require(tx.tree, name).candidate), reason),
    )


@group.command("remove")
@kit.skill_name
def remove(app: App, name: str) -> None:
    """Remove a skill. Its history stays."""
    _change(app, lambda tx: moves.remove(tx, name))


@kit.command("verify")
@kit.skill_name
@click.option("--task", default="", help="A task to judge it against. By default, the one in its hint.")
@click.option("--background", is_flag=True, help="Return at once, and report in the next session message.")
def verify(app: App, name: str, task: str, background: bool) -> None:
    """Have a model judge a proposal now."""
    access.refresh(app.store)
    skill = verifier.waiting(app.store, name)
    version = skill.candidate or skill.live
    if background:
        app.store.detach(BACKGROUND, "verify", {"session": app.store.session, "proposals": {skill.name: ""}})
    else:
        with terminal.progress("Verifying"):
            skill = verifier.verify(app.store, name, task)
    with snapshot(app.store) as tree:
        judged = skill.versions[version]
        row = catalog.row(tree, skill) | {"judged": version, "verdict": judged.verdict, "reason": judged.reason}
    if app.store.dry_run:
        app.done(row, f"version {version} of {skill.name} would be sent to the verifier.")
    elif background:
        app.done(row, f"{skill.name} is being verified. You will be told the verdict.")
    else:
        app.done(row, "\n".join([*app.store.subjects, judged.reason]))


@kit.command("trust")
@kit.skill_name
@click.option("--to", "tier", required=True, type=click.Choice(layout.TIERS, False))
@_candidate
@_reason
def trust(app: App, name: str, tier: str, candidate: bool, reason: str) -> None:
    """Move a skill to a tier."""
    _change(app, lambda tx: moves.move(tx, name, tier, candidate, reason))


@kit.command("demote")
@kit.skill_name
@_reason
def demote(app: App, name: str, reason: str) -> None:
    """Move a skill down one tier."""
    _change(app, lambda tx: moves.demote(tx, name, reason))


@kit.command("pin")
@kit.skill_name
def pin(app: App, name: str) -> None:
    """Hold a skill's tier against automatic moves."""
    _change(app, lambda tx: moves.pin(tx, name, True))


@kit.command("unpin")
@kit.skill_name
def unpin(app: App, name: str) -> None:
    """Let a skill move again."""
    _change(app, lambda tx: moves.pin(tx, name, False))


@kit.command("trust-status")
def trust_status(app: App) -> None:
    """Show how near each skill is to its next move."""
    order = ("autonomous", "trusted", "verified", "proposed", "rejected")
    rows = sorted(_rows(app), key=lambda row: order.index(row["tier"]))
    cells = []
    for row in rows:
        ahead = [row["next"], row["candidate"] and "a candidate waits", row["problem"]]
        cells.append((row["tier"], row["name"], row["uses"], row["corrections"], "; ".join(filter(None, ahead))))
    app.show(rows, lambda: terminal.table(("TIER", "SKILL", "USES", "CORRECTED", "NEXT"), cells, _NONE_YET))


COMMANDS = [group, verify, trust, demote, pin, unpin, trust_status]
