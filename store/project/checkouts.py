"""Projects and their branches, and rendering into a checkout's own files."""

import os

from ..core.files import Json
from ..notes import render
from ..search import listings
from ..sync.importers import cmem_import
from ..workspace import Reader, Writer
from . import identity, locating, projects, state, survey
from .checkout_state import CheckoutState


def name_project(writer: Writer, name: str) -> Json:
    """A plain folder reads the project of the one above it, until it is named itself."""
    with writer.project() as project:
        folder = os.path.realpath(state.folder_meant(writer.caller.folder))
        if name and name != project.here.name and not locating.find(folder).git_dir and project.here.home != folder:
            project.here = project.here._replace(top=folder, home=folder, projects=[])
        if name and project.here.projects and name != project.here.name:
            writer.tell(f"{project.here.name}, the project of all of {project.here.top}, is now called {name}.")
        key = project.open_project(name)
        if project.changes:
            project.commit("init-project", f"project({project.here.name}): named", key)
    if os.path.exists(f"{cmem_import.folder_of(project.here.top)}/memory.json"):
        writer.tell(f"This project has cmem data. `compounded import {project.here.top}` brings it in.")
    return {"id": key, "name": project.here.name}


def list_projects(reader: Reader) -> list[Json]:
    current, links = reader.view().here.projects, identity.links(reader.store)
    return [
        {
            **stored,
            "id": key,
            "current": key in current,
            "paths": [path for path, link in links.items() if link["project"] == key],
        }
        for key, stored in survey.stored_projects(reader.store).items()
    ]


def find_project(reader: Reader, wanted: str) -> str:
    reader.refresh()
    return projects.resolve(reader.store, wanted)


def link(writer: Writer, wanted: str) -> CheckoutState:
    with writer.project() as project:
        writer.store.notices[:] = [notice for notice in writer.store.notices if notice not in project.here.remarks]
        return projects.link(project.tx, project.here, wanted)


def forget(writer: Writer, key: str) -> None:
    with writer.transaction(thorough=True) as tx:
        projects.forget(tx, key)


def list_branches(reader: Reader, project: str = "") -> list[Json]:
    """The branches of the caller's project, or of another."""
    db, here = reader.view()
    counts = listings.counts_by(db, "branch")
    rows = projects.branch_rows(reader.store, here._replace(projects=[project]) if project else here)
    return [{**row, "branch": row["name"], "records": counts.get(row["id"], 0)} for row in rows]


def adopt_branch(writer: Writer, name: str, to_current: bool) -> Json:
    with writer.project() as project:
        return projects.adopt(project.tx, project.here, name, to_current)


def render_files(writer: Writer, name: str, consent: bool) -> list[str]:
    return render.run(writer.store, writer.view(), name, consent or writer.caller.dry_run)


def stale_files(reader: Reader, name: str) -> list[str]:
    return render.stale(reader.store, reader.view(), name)


def stop_rendering(writer: Writer) -> None:
    render.stop(writer.store, writer.view().here)
