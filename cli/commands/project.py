"""Projects, their branches, and rendering into the project's files."""

import os

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.store.checkout import identity, survey
from compounded.store.interop import cmem_import, render
from compounded.store.memory import projects, records
from compounded.store.service import access, viewing

project = kit.Group("project", help="List projects, and mend which folder is which.")
branch = kit.Group("branch", help="Show and override where branch memory stands.")


@kit.command("init")
@click.argument("name", default="")
@kit.project_path
def init(app: App, name: str, path: str) -> None:
    """Name this project. Nothing in its folder is touched."""
    if not path and (name in (".", "..") or ("/" in name and os.path.isdir(name))):
        name, path = "", name
    with records.writing(app.store, path) as writer:
        key = writer.open_project(name.strip())
        if writer.changes:
            writer.commit("init-project", f"project({writer.here.name}): named", key)
    if os.path.exists(f"{cmem_import.folder_of(writer.here.top)}/memory.json"):
        app.store.tell(f"This project has cmem data. `compounded import {writer.here.top}` brings it in.")
    app.done({"id": key, "name": writer.here.name}, f"This is the project {writer.here.name} [{key}].")


@project.command("list")
def list_projects(app: App) -> None:
    """List the projects that have memory."""
    with viewing.opened(app.store) as (_, here):
        links, known = identity.links(app.store), survey.stored_projects(app.store)
    rows = [
        {
            **stored,
            "id": key,
            "current": key in here.projects,
            "paths": [path for path, link in links.items() if link["project"] == key],
        }
        for key, stored in known.items()
    ]
    cells = [
        (row["id"], row["name"], "current" * row["current"], ", ".join(row["remotes"] or row["paths"])) for row in rows
    ]
    app.show(
        rows,
        lambda: terminal.table(
            ("ID", "NAME", "", "WHERE"), cells, "No project has memory yet. Try `compounded task add TEXT`."
        ),
    )


@project.command("link")
@click.argument("target", metavar="PROJECT")
@kit.project_path
def link(app: App, target: str, path: str) -> None:
    """Make this folder a checkout of an existing project."""
    with records.writing(app.store, path) as writer:
        here = projects.link(writer.tx, writer.here, target)
    app.done({"id": here.projects[0], "name": here.name}, f"{here.top} now belongs to {here.name}.")


@project.command("forget")
@click.argument("target", metavar="PROJECT")
def forget(app: App, target: str) -> None:
    """Delete a project's memory. `undo` brings it back."""
    access.refresh(app.store)
    key = projects.resolve(app.store, target)
    app.require_consent(f"This deletes every record and topic of the project {target}.")
    with access.writing(app.store, thorough=True) as tx:
        projects.forget(tx, key)
    app.done({"id": key})


@branch.command("list")
@click.option("--all", "_", is_flag=True, hidden=True)
def list_branches(app: App, _: bool) -> None:
    """List the branches that have memory: current, inherited, open, merged or retired."""
    with viewing.opened(app.store) as (db, here):
        counts = dict(db.execute("SELECT branch, count(*) FROM docs WHERE branch != '' GROUP BY branch"))
    rows = [
        {**row, "branch": row["name"], "records": counts.get(row["id"], 0)}
        for row in projects.branch_rows(app.store, here)
    ]
    cells = [(row["id"], row["name"], row["state"], row["records"]) for row in rows]
    app.show(
        rows, lambda: terminal.table(("ID", "BRANCH", "STATE", "RECORDS"), cells, "No branch has memory of its own.")
    )


@branch.command("adopt")
@click.argument("name", metavar="BRANCH")
@click.option("--here", "to_current", is_flag=True, help="Give it to the current branch instead.")
def adopt(app: App, name: str, to_current: bool) -> None:
    """Make a branch's memory project-wide, as if it had been merged."""
    with records.writing(app.store) as writer:
        row = projects.adopt(writer.tx, writer.here, name, to_current)
    app.done(row)


@kit.command("render")
@click.option(
    "--file",
    "name",
    default="",
    help="The file that holds the block. By default CLAUDE.md, or AGENTS.md if only that exists.",
)
@click.option("--stop", is_flag=True, help="Stop keeping the files current.")
def render_files(app: App, name: str, stop: bool) -> None:
    """Keep project-wide memory in CLAUDE.md and .claude/context."""
    with viewing.opened(app.store) as (db, here):
        changed = [] if stop else render.run(app.store, db, here, name)
    if stop:
        render.stop(app.store, here)
    app.done({"changed": changed}, f"Wrote {', '.join(changed)}." if changed else "No file was changed.")


COMMANDS = [init, project, branch, render_files]
