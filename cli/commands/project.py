"""Projects, their branches, and rendering into the project's files."""

import os

import click

from compounded.store.project import checkouts

from .. import kit, terminal
from ..app import App

project = kit.Group("project", help="List projects, and mend which folder is which.")
branch = kit.Group("branch", help="Show and override where branch memory stands.")


@kit.command("init")
@click.argument("name", default="")
@kit.project_path
def init(app: App, name: str, path: str) -> None:
    """Name this project. Nothing in its folder is touched."""
    if not path and (name in (".", "..") or ("/" in name and os.path.isdir(name))):
        name, path = "", name
    app.stand_in(path)
    row = app.write(checkouts.name_project, name.strip())
    app.done(row, f"This is the project {row['name']} [{row['id']}].")


@project.command("list")
def list_projects(app: App) -> None:
    """List the projects that have memory."""
    rows = app.read(checkouts.list_projects)
    cells = [
        (row["id"], row["name"], "current" if row["current"] else "", ", ".join(row["remotes"] or row["paths"]))
        for row in rows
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
    app.stand_in(path)
    here = app.write(checkouts.link, target)
    app.done({"id": here.projects[0], "name": here.name}, f"{here.top} now belongs to {here.name}.")


@project.command("forget")
@click.argument("target", metavar="PROJECT")
def forget(app: App, target: str) -> None:
    """Delete a project's memory. `undo` brings it back."""
    key = app.read(checkouts.find_project, target)
    app.require_consent(f"This deletes every note and task of the project {target}.")
    app.write(checkouts.forget, key)
    app.done({"id": key})


@branch.command("list")
def list_branches(app: App) -> None:
    """List the branches that have memory: current, inherited, open, merged, retired or unknown."""
    rows = app.read(checkouts.list_branches)
    cells = [(row["id"], row["name"], row["state"], row["records"]) for row in rows]
    app.show(
        rows, lambda: terminal.table(("ID", "BRANCH", "STATE", "RECORDS"), cells, "No branch has memory of its own.")
    )


@branch.command("adopt")
@click.argument("name", metavar="BRANCH")
@click.option("--here", "to_current", is_flag=True, help="Give it to the current branch instead.")
def adopt(app: App, name: str, to_current: bool) -> None:
    """Make a branch's memory project-wide, as if it had been merged."""
    app.done(app.write(checkouts.adopt_branch, name, to_current))


@kit.command("render")
@click.option(
    "--file",
    "name",
    default="",
    help="Another file to hold the block.",
)
@click.option("--stop", is_flag=True, help="Stop keeping the files current.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file is stale.")
def render_files(app: App, name: str, stop: bool, check: bool) -> None:
    """Write the team's folder into AGENTS.md. Without one, keep your project-wide memory in CLAUDE.md."""
    if check:
        stale = app.read(checkouts.stale_files, name)
        said = f"Stale: {', '.join(stale)}. Run `compounded render`." if stale else "The rendered files are current."
        app.show({"changed": stale}, lambda: [said])
        raise click.exceptions.Exit(1 if stale else 0)
    if stop:
        app.write(checkouts.stop_rendering)
    changed = (
        [] if stop else app.with_consent("Rendering", lambda consent: app.write(checkouts.render_files, name, consent))
    )
    app.done({"changed": changed}, f"Wrote {', '.join(changed)}." if changed else "No file was changed.")


COMMANDS = [init, project, branch, render_files]
