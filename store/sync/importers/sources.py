"""`import PATH`: recognising by its content what a path holds."""

import os
import shlex
import tarfile
import zlib
from collections.abc import Callable
from typing import NamedTuple

from ...core import documents, files, layout, limits, text
from ...core.errors import Refusal
from ...core.files import Json
from ...core.store import Store
from ...notes import exporting
from ...notes.writer import RecordWriter
from .. import bundles
from . import cmem_import, hookify, note_folders, rule_files, upstream, upstream_formats
from .upstream_formats import OldSkill

_MEMBERS = (upstream_formats.MANIFEST, "skills.json", layout.USER)
_KNOWN = "it takes a bundle, an archive, upstream's folder, cmem's data, hookify's rules, or a folder of notes."


class Request(NamedTuple):
    review: bool = False
    consent: bool = False
    replace: bool = False
    types: str = ""
    everywhere: bool = False


def _members(name: str) -> dict[str, bytes]:
    """The members that we know, read into memory, but for a bundle, which is only noted. Nothing is extracted."""
    found, total, most = {}, 0, max(limits.ARCHIVE, 4 * os.path.getsize(name))
    try:
        with tarfile.open(name, "r:gz") as archive:
            for number, member in enumerate(archive):
                total += member.size + 512
                limits.check_size(f"{name}, inflated,", max(total, number * 10 * limits.KB), most)
                plain = member.name.removeprefix("./")
                if not (member.isfile() or member.isdir()) or plain.startswith("/") or ".." in plain.split("/"):
                    raise Refusal(f"{name} holds a link, or a path that leads out of it.", "nothing was imported.")
                if plain == bundles.MEMBER:
                    found[plain] = b""
                elif plain in _MEMBERS and (file := archive.extractfile(member)):
                    limits.check_size(plain, member.size, limits.IMPORT_FILE)
                    found[plain] = file.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise Refusal(f"{name} is a truncated or corrupt archive.", "copy the whole file again.") from error
    return found


Importer = Callable[[RecordWriter], Json]  # Commits what was read, and says what arrived.


def _cmem(data: Json, request: Request) -> Importer:
    wanted = exporting.choose_kinds(request.types)
    return lambda writer: cmem_import.bring(writer, data, wanted, request.replace)


def _upstream(skills: list[OldSkill], preferences: bytes, request: Request) -> Importer:
    return lambda writer: upstream.bring(writer.tx, skills, preferences, request.review, request.consent)


def _folder(store: Store, path: str, request: Request) -> Importer:
    if os.path.exists(f"{path}/format.json"):
        raise Refusal(f"{path} is a store itself.", "run `compounded export` there, and import the bundle.")
    if upstream_formats.is_home(path):
        return _upstream(upstream_formats.read_home(store, path), files.read(f"{path}/{layout.USER}") or b"", request)
    if folder := cmem_import.folder_of(path):
        return _cmem(cmem_import.read_folder(folder), request)
    for place in (path, *(f"{path}/{name}" for name in files.names(path) if not name.startswith("."))):
        if os.path.isfile(f"{place}/SKILL.md"):
            raise Refusal(
                f"{place} is a skill, not a folder of notes.",
                f"run `compounded skill propose {shlex.quote(place)} --hint TASK`, and import any notes on their own.",
            )
    if not note_folders.is_one(path):
        raise Refusal(f"{path} holds nothing that can be imported.", _KNOWN)
    return lambda writer: note_folders.bring(writer, path, request.everywhere, request.replace)


def _cmem_export(data: bytes, path: str) -> Json:
    content, parsed = text.readable(data), None
    if content.lstrip()[:1] in ("{", "["):
        parsed = documents.parse_json(data, path)
    elif any(f"{name}:" in content for name in cmem_import.COLLECTIONS):
        from ...core import loose_yaml  # A first session imports this module before PyYAML is there.

        limits.check_size(path, len(data), limits.YAML_IMPORT)
        parsed = loose_yaml.load(text.decode(data, path), path)
    if not (isinstance(parsed, dict) and cmem_import.is_export(parsed)):
        raise Refusal(f"{path} is not a bundle, nor anything else that can be imported.", _KNOWN)
    return parsed


def recognise(store: Store, path: str, request: Request) -> Importer | None:
    """The importer of another tool's data, or None for one of our own bundles."""
    if rules := hookify.files_in(path):
        if not (os.path.isdir(path) and cmem_import.folder_of(path)):
            return lambda writer: rule_files.bring(
                writer, rules, hookify.converted, request.everywhere, request.replace
            )
        store.tell(f"hookify's rules are here too. Import each by its file: {text.some(rules)}.")
    own, is_all = rule_files.files_in(path)
    if own and is_all:
        return lambda writer: rule_files.bring(writer, own, rule_files.read, request.everywhere, request.replace)
    if own:
        store.tell(f"These look like rules, and as notes hold nothing. Import each by its file: {text.some(own)}.")
    if os.path.isdir(path):
        return _folder(store, path, request)
    start = files.read_start(path)
    if start.startswith(b"\x1f\x8b"):
        members = _members(path)
        if upstream_formats.MANIFEST in members:
            return _upstream(upstream_formats.read_archive(members), members.get(layout.USER, b""), request)
        if bundles.MEMBER not in members:
            raise Refusal(f"{path} is an archive with no bundle in it.", _KNOWN)
    elif not bundles.is_one(start):
        return _cmem(_cmem_export(files.read_input(path, limits.IMPORT_FILE), path), request)
    if request.replace or request.types:
        raise Refusal("--mode replace and --types are for cmem's data.", "a bundle is always merged whole.")
    return None
