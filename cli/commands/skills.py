"""Skills and the trust ladder."""

import os
from collections.abc import Sequence

import click

from compounded.hooks import hosts
from compounded.store.core import layout, limits, text
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.core.schedule import BACKGROUND
from compounded.store.review import first_run_import, inbox
from compounded.store.sessions import conversation
from compounded.store.skills import installing, revising, skills, updating, verifier
from compounded.store.skills.skill_format import MAIN_FILE
from compounded.store.skills.skill_row import SkillRow
from compounded.store.skills.tiers import RUNGS, Tier
from compounded.store.workspace import Reader, Writer

from .. import kit, terminal
from ..app import App

_NONE_YET = "No skills yet. Claude proposes them as it works, or try `compounded skill propose FOLDER --hint TEXT`."
_candidate = click.option("--candidate", is_flag=True, help="Act on the candidate, not on the live version.")
_reason = click.option("--reason", default="", help="Why, for the log.")
_ref = click.option("--ref", default="", help="A tag, branch or commit.")
group = kit.Group("skill", help="Install, propose, trust, inspect and restore skills.")


def _changed(app: App, row: SkillRow) -> None:
    app.notices = [notice for notice in app.notices if notice not in app.commits]
    app.done(row.as_json(), "" if app.commits else f"{row.name} is {row.tier}, as before.")


def _listing(writer: Writer) -> list[tuple[SkillRow, str | None]]:
    """Each skill, with why it could not be verified."""
    return [(row, verifier.problem(writer, row)) for row in skills.listing(writer)]


def _show_rows(
    app: App, rows: list[tuple[SkillRow, str | None]], headings: Sequence[str], cells: Sequence[Sequence[object]]
) -> None:
    data = [{**row.as_json(), "problem": problem} for row, problem in rows]
    app.show(data, lambda: terminal.table(headings, cells, _NONE_YET))


@group.command("propose")
@click.argument("path", shell_complete=kit.paths)
@click.option("--hint", required=True, help="A later task that would test the skill.")
@click.option("--name", default="", help="Used where SKILL.md has no name that can be used.")
@click.option("--approve", is_flag=True, help="Approve its shell lines, allowed-tools, hooks and agent.")
@click.option("--project", "is_local", is_flag=True, help="For this project only.")
def propose(app: App, path: str, hint: str, name: str, approve: bool, is_local: bool) -> None:
    """Propose a skill or a revision: a folder, a SKILL.md, or - for standard input."""
    source = kit.read_stdin("SKILL.md", limits.DOCUMENT) if path == "-" else path
    asked = name
    if path != "-" and not name and os.path.exists(path):
        name = os.path.basename(os.path.abspath(path if os.path.isdir(path) else os.path.dirname(path)))
    row = app.write(skills.propose, source, hint, name, hosts.has_native_skill, app.force, approve)
    if is_local and not app.caller.dry_run:
        row = app.write(skills.set_scope, row.name, True)
    if asked and asked != row.name:
        app.tell(f"--name was not used, since SKILL.md names the skill {row.name}.")
    app.read(verifier.at_once, app.host, row, app.host.shell().sandboxed)
    _changed(app, row)


@group.command("add")
@click.argument("source", shell_complete=kit.paths)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@_ref
def add(app: App, source: str, names: tuple[str, ...], ref: str) -> None:
    """Install skills from a git URL or a folder: those named, or all. They wait in `review`, unless you give --yes."""
    with terminal.progress("Fetching"):
        rows = app.write(installing.add, source, names, ref, hosts.has_native_skill, app.force, app.yes)
    if rows and not app.caller.dry_run and app.read(inbox.refresh) and not app.yes:
        app.tell("Read and accept with `compounded review`.")
    app.done([row.as_json() for row in rows], "" if rows else "Nothing was added.")


@group.command("update")
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=kit.completing("skill"))
@_ref
def update(app: App, names: tuple[str, ...], ref: str) -> None:
    """Fetch upstream's changes of these skills, or of all. Each waits in `review`, merged with your own."""
    with terminal.progress("Fetching"):
        outcomes = app.write(updating.fetch, names, ref, app.force)
    app.read(inbox.refresh)
    if failures := [outcome.message for outcome in outcomes if outcome.state == "failed"]:
        app.notices += [outcome.message for outcome in outcomes if outcome.state != "failed"]
        raise Refusal("\n".join(failures))
    lines = [outcome.message for outcome in outcomes] or [
        "No skill has an upstream. `compounded skill add` installs one."
    ]
    app.done([outcome._asdict() for outcome in outcomes], "\n".join(lines))


@group.command("adopt")
@click.argument("paths", nargs=-1, metavar="PATH...", shell_complete=kit.paths)
@click.option("--all", "everything", is_flag=True, help="Every skill of your own that the agent has installed.")
def adopt(app: App, paths: tuple[str, ...], everything: bool) -> None:
    """Keep the history of skills that you have installed. They stay where they are, and load as before."""
    if bool(paths) == everything:
        raise click.UsageError("Give either the folders of skills or --all.")
    rows, refusals = [], []
    for path in paths or hosts.get().native.installed_skills():
        try:
            rows.append(app.write(first_run_import.adopt, hosts.get(), path).as_json())
        except Refusal as refusal:
            refusals.append(refusal)
            app.tell(f"{path} was left as it is." + (f" {refusal.cause}" if len(paths) != 1 else ""))
    if refusals and (paths or not rows):
        app.notices += app.commits
        raise refusals[0]
    app.done(rows)


@group.command("export")
@kit.skill_name
@click.argument("folder", metavar="DIR", shell_complete=kit.paths)
def export(app: App, name: str, folder: str) -> None:
    """Write a skill's live version as a plain folder: DIR, or inside DIR if that exists."""
    name = app.read(skills.get, name).name
    is_above = os.path.isdir(folder) and os.path.basename(os.path.abspath(folder)) != name
    written = app.read(skills.export, name, os.path.join(folder, name) if is_above else folder, app.force)
    app.done({"name": name, "folder": written}, f"Wrote {written}.")


@group.command("list")
@click.option("--tier", type=click.Choice(layout.TIERS, False))
def list_skills(app: App, tier: str | None) -> None:
    """List skills, each with its live version."""
    rows = [(row, problem) for row, problem in app.write(_listing) if tier in (None, row.tier)]
    cells = [
        (
            row.name,
            row.tier,
            " ".join((["pinned"] if row.pinned else []) + (["one project"] if row.project else [])),
            row.uses,
            row.description,
        )
        for row, _ in rows
    ]
    _show_rows(app, rows, ("NAME", "TIER", "", "USES", "DESCRIPTION"), cells)


@group.command("show")
@kit.skill_name
@_candidate
def show(app: App, name: str, candidate: bool) -> None:
    """Show a skill with its record."""

    def read(reader: Reader) -> Json:
        skill = skills.row(reader, skills.get(reader, name))
        folder = skills.content(reader, skill.name, (candidate and skill.candidate) or skill.version)
        content = text.readable(folder[MAIN_FILE].data) if MAIN_FILE in folder else ""
        own = conversation.tracked_skills(reader).get(skill.name)
        return {
            **skill.as_json(),
            "files": sorted(folder),
            "folder": own["path"] if own else reader.store.path(f"skills/.{skill.tier}/{skill.name}"),
            "content": content,
            "problem": verifier.problem(reader, skill),
        }

    row = app.read(read)
    shown = ("tier", "version", "uses", "corrections", "next", "hint", "reason", "candidate", "problem", "record")
    facts = [(key, row[key]) for key in shown if row[key] not in (None, "")] + [("files", ", ".join(row["files"]))]
    facts.append(("edit it in", row["folder"]))
    if origin := row["upstream"]:
        facts.append(("upstream", text.one_line(f"{origin['url']} {origin['ref']} {origin['commit'][:8]}")))
    app.show(row, lambda: [terminal.heading(row["name"]), terminal.Table(("", ""), facts), "", row["content"].rstrip()])


@group.command("use")
@kit.skill_name
def use(app: App, name: str) -> None:
    """Record a clean use by hand."""
    _changed(app, app.write(skills.use, name, "clean", "recorded by a command"))


@group.command("correct")
@kit.skill_name
@_reason
def correct(app: App, name: str, reason: str) -> None:
    """Record a use that went wrong. A reason leads to a revision."""
    row = app.write(skills.use, name, "corrected", reason.rstrip(".") or "the person said so")
    if reason.strip() and (suggestion := app.read(revising.note, row.name, reason)):
        job = {"host": app.host.name, "session": app.caller.session, "folder": os.getcwd(), "suggestion": suggestion.id}
        if app.host.has_client():
            app.read(lambda reader: reader.detach(BACKGROUND, "revise", job))
        app.tell("Your reason waits in `compounded review`, as a revision of the skill.")
    _changed(app, row)


@group.command("versions")
@kit.skill_name
def versions(app: App, name: str) -> None:
    """List a skill's versions, each with its own record."""
    rows = app.read(skills.versions, name)
    keys = ("number", "version", "state", "origin", "tier", "uses", "corrections")
    cells = [(*(row[key] for key in keys), terminal.when(row["created"])) for row in rows]
    app.show(rows, lambda: [terminal.Table(("#", *map(str.upper, keys[1:]), "CREATED"), cells)])


@group.command("diff")
@kit.skill_name
@click.argument("old", required=False)
@click.argument("new", required=False)
def diff(app: App, name: str, old: str | None, new: str | None) -> None:
    """Compare versions: by default the live one with its candidate, or with the one before it."""
    found = app.read(skills.diff, name, old, new)
    app.show(found, lambda: terminal.patch(found["diff"]))


@group.command("rollback")
@kit.skill_name
@click.argument("version", default="")
def rollback(app: App, name: str, version: str) -> None:
    """Restore an earlier version, at the tier that it had."""
    _changed(app, app.write(skills.rollback, name, version))


@group.command("approve")
@kit.skill_name
@_candidate
def approve_version(app: App, name: str, candidate: bool) -> None:
    """Let this version's shell lines, allowed-tools and hooks reach Claude Code."""
    _changed(app, app.write(skills.approve, name, candidate))


@group.command("reject")
@kit.skill_name
@_candidate
@_reason
def reject(app: App, name: str, candidate: bool, reason: str) -> None:
    """Reject a skill's candidate or, if it has none, the skill."""
    _changed(app, app.write(skills.reject, name, candidate, reason))


@group.command("scope")
@kit.skill_name
@click.argument("scope", type=click.Choice(["project", "global"], False))
def set_scope(app: App, name: str, scope: str) -> None:
    """Keep a skill to this project, or give it to all."""
    _changed(app, app.write(skills.set_scope, name, scope == "project"))


@group.command("remove")
@kit.skill_name
def remove(app: App, name: str) -> None:
    """Remove a skill. Its history stays."""
    row = app.write(skills.remove, name)
    if own := app.read(conversation.tracked_skills).get(row.name):
        app.tell(f"{own['path']} is yours, so it stays and goes on loading. It is no longer tracked.")
    _changed(app, row)


@group.command("verify")
@kit.skill_name
@click.option("--task", default="", help="A task to judge it against. By default, the one in its hint.")
@click.option("--background", is_flag=True, help="Return at once, and report in the next session message.")
def verify(app: App, name: str, task: str, background: bool) -> None:
    """Have a model judge a proposal now."""
    name, version = app.read(verifier.waiting, name)
    if background:
        job = {"host": app.host.name, "session": app.caller.session, "proposals": {name: ""}}
        app.read(lambda reader: reader.detach(BACKGROUND, "verify", {**job, "folder": os.getcwd()}))
    else:
        with terminal.progress("Verifying"):
            app.write(verifier.verify, app.host, name, task)
    skill = app.read(skills.get, name)
    judged = skill.versions[version.id]
    row = app.read(skills.row, skill).as_json() | {
        "judged": judged.id,
        "verdict": judged.verdict,
        "reason": judged.reason,
    }
    if app.caller.dry_run:
        app.done(row, f"version {judged.id} of {name} would be sent to the verifier.")
    elif background:
        app.done(row, f"{name} is being verified. You will be told the verdict.")
    else:
        app.done(row, "\n".join([*app.commits, judged.reason]))


@group.command("trust")
@kit.skill_name
@click.option("--to", "tier", required=True, type=click.Choice(layout.TIERS, False))
@_candidate
@_reason
def trust(app: App, name: str, tier: str, candidate: bool, reason: str) -> None:
    """Move a skill to a tier."""
    _changed(app, app.write(skills.move, name, Tier(tier), candidate, reason))


@group.command("demote")
@kit.skill_name
@_reason
def demote(app: App, name: str, reason: str) -> None:
    """Move a skill down one tier."""
    _changed(app, app.write(skills.demote, name, reason))


@group.command("pin")
@kit.skill_name
def pin(app: App, name: str) -> None:
    """Hold a skill's tier against automatic moves."""
    _changed(app, app.write(skills.pin, name, True))


@group.command("unpin")
@kit.skill_name
def unpin(app: App, name: str) -> None:
    """Let a skill move again."""
    _changed(app, app.write(skills.pin, name, False))


@group.command("trust-status")
def trust_status(app: App) -> None:
    """Show how near each skill is to its next move."""
    order = (*reversed(RUNGS), Tier.REJECTED)
    rows = sorted(app.write(_listing), key=lambda listed: order.index(listed[0].tier))
    cells = []
    for row, problem in rows:
        ahead = [row.next, row.candidate and "a candidate waits", problem]
        cells.append((row.tier, row.name, row.uses, row.corrections, "; ".join(filter(None, ahead))))
    _show_rows(app, rows, ("TIER", "SKILL", "USES", "CORRECTED", "NEXT"), cells)
    if app.output == "text" and (proposed := [row.name for row, _ in rows if row.tier is Tier.PROPOSED]):
        app.tell(f"To use a proposed skill now: compounded skill trust {proposed[0]} --to verified")


COMMANDS = [group]
