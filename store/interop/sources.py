"""`import PATH`: recognising by its content what a path holds, and handing it to the right importer."""

import io
import os
import tarfile
import zlib
from typing import NamedTuple

from compounded.store.base import files, limits, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.exchange import bundles, importing, imports_log, quarantine
from compounded.store.interop import cmem_export, cmem_import, topic_folders, upstream, upstream_formats
from compounded.store.memory import records
from compounded.store.model import documents, layout, loose_yaml
from compounded.store.repo.store import Store
from compounded.store.service import access

_MEMBERS = (bundles.MEMBER, upstream_formats.MANIFEST, "skills.json", layout.USER)
_KNOWN = "it takes a bundle, an archive, upstream's folder, cmem's project or export, or a folder of topic files."


class Request(NamedTuple):
    review: bool = False
    consent: bool = False
    replace: bool = False
    types: str = ""
    project: str = ""
    everywhere: bool = False


def _members(data: bytes, name: str) -> dict[str, bytes]:
    """The members that we know, read into memory. Nothing is ever extracted."""
    found, total = {}, 0
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:gz") as archive:
            for number, member in enumerate(archive):
                total += member.size + 512
                limits.check_size(f"{name}, inflated,", max(total, number * 10 * limits.KB), limits.BUNDLE)
                plain = member.name.removeprefix("./")
                if not (member.isfile() or member.isdir()) or plain.startswith("/") or ".." in plain.split("/"):
                    raise Refusal(f"{name} holds a link, or a path that leads out of it.", "nothing was imported.")
                if plain in _MEMBERS and (file := archive.extractfile(member)):
                    limits.check_size(
                        plain, member.size, limits.BUNDLE if plain == bundles.MEMBER else limits.IMPORT_FILE
                    )
                    found[plain] = file.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise Refusal(f"{name} is a truncated or corrupt archive.", "copy the whole file again.") from error
    return found


def _cmem(store: Store, data: Json, request: Request) -> Json:
    wanted = cmem_export.choose_kinds(request.types)
    with records.writing(store, request.project) as writer, imports_log.noting(writer.tx):
        return cmem_import.bring(writer, data, wanted, request.replace)


def _topics(store: Store, folder: str, request: Request) -> Json:
    with records.writing(store, request.project) as writer, imports_log.noting(writer.tx):
        return topic_folders.bring(writer, folder, request.everywhere, request.replace)


def _folder(store: Store, path: str, request: Request) -> Json:
    if os.path.exists(f"{path}/format.json"):
        raise Refusal(f"{path} is a store itself.", "run `compounded export` there, and import the bundle.")
    if upstream_formats.is_home(path):
        with access.writing(store) as tx, imports_log.noting(tx):
            preferences = files.read(f"{path}/{layout.USER}") or b""
            return upstream.bring(
                tx, upstream_formats.read_home(store, path), preferences, request.review, request.consent
            )
    if folder := cmem_import.folder_of(path):
        return _cmem(store, cmem_import.read_folder(folder), request)
    if not topic_folders.is_one(path):
        raise Refusal(f"{path} holds nothing that can be imported.", _KNOWN)
    return _topics(store, path, request)


def run(store: Store, path: str, request: Request) -> Json:
    if os.path.isdir(path):
        return _folder(store, path, request)
    data = files.read_input(path, limits.BUNDLE)
    if data.startswith(b"\x1f\x8b"):
        members = _members(data, path)
        if upstream_formats.MANIFEST in members:
            skills = upstream_formats.read_archive(members)
            with access.writing(store) as tx, imports_log.noting(tx):
                return upstream.bring(tx, skills, members.get(layout.USER, b""), request.review, request.consent)
        if bundles.MEMBER not in members:
            raise Refusal(f"{path} is an archive with no bundle in it.", _KNOWN)
        data = members[bundles.MEMBER]
    if data.startswith(tuple(signature[:-1] for signature in quarantine.SIGNATURES)):
        if request.replace or request.types:
            raise Refusal("--mode replace and --types are for cmem's data.", "a bundle is always merged whole.")
        return importing.from_bundle(store, data, path, importing.Options(request.review, request.consent))
    limits.check_size(path, len(data), limits.IMPORT_FILE)
    content = text.decode(data)
    if content.lstrip()[:1] in ("{", "["):
        parsed = documents.parse_json(data, path)
    else:
        limits.check_size(path, len(data), limits.YAML_IMPORT)
        parsed = (
            loose_yaml.load(content, path) if any(f"{name}:" in content for name in cmem_import.COLLECTIONS) else None
        )
    if not cmem_import.is_export(parsed):
        raise Refusal(f"{path} is not a bundle, nor anything else that can be imported.", _KNOWN)
    return _cmem(store, parsed, request)
