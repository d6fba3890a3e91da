"""Reading the folder and the archives of the upstream compounded plugin."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from typing import NamedTuple

from ...core import documents, files, layout, text
from ...core.errors import Refusal
from ...core.files import Json
from ...core.store import Store
from ...git.trees import Blob
from ...skills import folders, skill_format
from ...skills.folders import Folder

MANIFEST = "compounded-manifest.json"
NOTES = (".verification_hint", ".verification_verdict")


class OldSkill(NamedTuple):
    name: str
    tier: str
    folder: Folder
    row: Json  # Counters and notes, under upstream's names.
    pinned: bool = False
    events: tuple[Json, ...] = ()


def is_home(folder: str) -> bool:
    tiers = (f"{folder}/skills/.{tier}" for tier in layout.TIERS)
    return not os.path.exists(f"{folder}/format.json") and (
        os.path.exists(f"{folder}/trust.db") or any(map(os.path.isdir, tiers))
    )


def _database(store: Store, root: str) -> tuple[dict[str, Json], list[Json]]:
    """Read from a copy, since opening a database in WAL mode writes to it."""
    if not os.path.isfile(f"{root}/trust.db"):
        return {}, []
    with tempfile.TemporaryDirectory() as folder:
        for name in ("trust.db", "trust.db-wal", "trust.db-shm"):
            if os.path.isfile(f"{root}/{name}"):
                shutil.copyfile(f"{root}/{name}", f"{folder}/{name}")
        try:
            with closing(sqlite3.connect(f"{folder}/trust.db")) as db:
                db.row_factory, db.text_factory = sqlite3.Row, text.readable
                rows = {row["name"]: dict(row) for row in db.execute("SELECT * FROM skills")}
                return rows, [dict(row) for row in db.execute("SELECT * FROM events ORDER BY timestamp, id")]
        except sqlite3.Error as error:
            store.tell(f"{root}/trust.db cannot be read ({error}). Tiers are kept, and counters start at zero.")
            return {}, []


def _note(folder: str, name: str) -> str:
    return text.decode(files.read(f"{folder}/{name}") or b"", f"{folder}/{name}").strip()


def read_home(store: Store, root: str) -> list[OldSkill]:
    rows, events = _database(store, root)
    pins, skills = text.readable(files.read(f"{root}/skills/.pinned") or b"").split(), []
    for tier in layout.TIERS:
        for name in files.names(f"{root}/skills/.{tier}"):
            place = f"{root}/skills/.{tier}/{name}"
            try:
                folder = folders.read(place)
                notes = {note[1:]: _note(place, note) for note in (*NOTES, folders.REASON_FILE)}
            except Refusal as refusal:
                store.tell(f"{name} was not migrated: {refusal.cause}")
                continue
            row = {**rows.get(name, {}), **{key: value for key, value in notes.items() if value}}
            if folder:
                skills.append(
                    OldSkill(name, tier, folder, row, name in pins, tuple(e for e in events if e["skill_name"] == name))
                )
    return skills


def read_archive(members: dict[str, bytes]) -> list[OldSkill]:
    version = documents.parse_object(members[MANIFEST], MANIFEST).get("archive_version")
    rows = documents.parse_json(members.get("skills.json", b"[]"), "skills.json")
    if version != 1 or not isinstance(rows, list):
        raise Refusal(
            f"That upstream archive has version {version}, or a skills.json that is not a list.",
            "only version 1 is known.",
        )
    skills = []
    for row in rows:
        if (
            not isinstance(row, dict)
            or row.get("state") not in layout.TIERS
            or not isinstance(row.get("skill_md"), str)
        ):
            raise Refusal("skills.json has an entry without a known state or a skill_md.", "export it again.")
        if layout.unsafe(str(row.get("name"))) or "/" in str(row.get("name")):
            raise Refusal("skills.json has a skill whose name is a path.", "nothing was imported.")
        skills.append(
            OldSkill(
                str(row.get("name")),
                row["state"],
                {skill_format.MAIN_FILE: Blob.of(text.encode(row.pop("skill_md")))},
                row,
            )
        )
    return sorted(skills, key=lambda skill: layout.TIERS.index(skill.tier))
