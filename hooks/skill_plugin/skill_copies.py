"""Writing a skill into the `learned` plugin, strictly by the Agent Skills rules."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from compounded.store.core import documents, files, text
from compounded.store.core.documents import Document
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.notes.record_format import as_text
from compounded.store.skills import skill_format, skills
from compounded.store.skills.skill_format import MAIN_FILE
from compounded.store.skills.skills import Content
from compounded.store.workspace import Reader

_LITTER = (".DS_Store", files.TEMPORARY)
_TEXT_KEYS = {"description": 1024, "license": 500, "compatibility": 500}  # With the longest that each may be.


def _inline(value: object) -> str:
    # Some readers end the front matter at any three dashes, even inside quotes.
    return documents.inline(value).replace("---", "--\\u002d")


def _scalar(value: object, most: int = 1024) -> str:
    return _inline(text.one_line(as_text(value), most))


def skill_file(name: str, skill: Document, hidden: bool, approved: bool) -> bytes:
    fields, body = skill
    lines = [f"name: {_scalar(name) if name[0].isdigit() or len(name) < 6 else name}"]
    lines += [f"{key}: {_scalar(fields[key], most)}" for key, most in _TEXT_KEYS.items() if fields.get(key)]
    if isinstance(fields.get("metadata"), dict) and fields["metadata"]:
        lines += ["metadata:", *(f"  {_scalar(key)}: {_scalar(value)}" for key, value in fields["metadata"].items())]
    lines += [
        f"{key}: {_inline(fields[key])}" for key in skill_format.HOST_KEYS if fields.get(key) not in (None, "", [])
    ]
    if hidden or str(fields.get("disable-model-invocation")).lower() in ("true", "yes", "on", "1"):
        lines.append("disable-model-invocation: true")
    if approved and (tools := fields.get("allowed-tools")):
        lines.append(f"allowed-tools: {_scalar(' '.join(map(str, tools)) if isinstance(tools, list) else tools, 4000)}")
    lines += [f"{key}: {_inline(fields[key])}" for key in ("hooks", "agent") if approved and fields.get(key)]
    return text.encode("\n".join(["---", *lines, "---", body if approved else skill_format.without_shell_lines(body)]))


def _generated(reader: Reader, name: str, entry: Json, contents: dict[str, Content]) -> dict[str, Content]:
    main = contents.get(MAIN_FILE)
    try:
        skill = skill_format.parse(main.data if main else None, f"The SKILL.md of {name}", name.replace("-", " "))
    except Refusal as refusal:
        reader.tell(refusal.cause)
        return {}
    return {**contents, MAIN_FILE: Content(skill_file(name, skill, entry["hidden"], entry["approved"]), False)}


def _files_in(copy: str) -> list[str]:
    found = []
    for place, folders, names in os.walk(copy):
        links = [name for name in folders if os.path.islink(f"{place}/{name}")]
        found += [os.path.relpath(f"{place}/{name}", copy) for name in (*names, *links)]
    return found


def _is_worthless(path: str, coming: Content | None) -> bool:
    """Whether a file is a cache or litter, or holds just what is about to be written in its place."""
    if "/__pycache__/" in path or path.endswith(_LITTER):
        return True
    if coming is None or os.path.islink(path) or not os.path.isfile(path):
        return False
    return files.read(path) == coming.data


def _make_room(reader: Reader, copy: str, stamps: object, new: dict[str, Content]) -> None:
    """Remove what we wrote. What the skill saved there stays, or is set aside if it is in the way or the skill goes."""
    if os.path.islink(copy) or copy.endswith("/.DS_Store"):
        files.remove(copy)
    elif os.path.isfile(copy):
        skills.set_aside(reader, os.path.dirname(copy), [os.path.basename(copy)])
    ours = stamps if isinstance(stamps, dict) else {}
    needed = {*ours, *(above for path in new for above in accumulate(path.split("/"), "{}/{}".format))}
    in_the_way = []
    for path in _files_in(copy):
        full = f"{copy}/{path}"
        if _is_worthless(full, new.get(path)) or ours.get(path) == files.stamp(full):
            files.remove(full)
        elif not new or path in needed or path.startswith(tuple(f"{file}/" for file in new)):
            in_the_way.append(path)
    if in_the_way:
        skills.set_aside(reader, copy, in_the_way)
    for place, _, _ in os.walk(copy, topdown=False):
        with suppress(OSError):
            os.rmdir(place)


def replace(
    reader: Reader, root: str, entries: dict[str, Json | None], written: dict[str, Json]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Write or remove each named skill, yielding the stamps of its files when it is done."""
    os.makedirs(root, exist_ok=True)
    os.chmod(root, 0o700)  # As private as the store.
    stored = skills.contents(reader, {name: entry["version"] for name, entry in entries.items() if entry})
    for name, entry in entries.items():
        copy = os.path.join(root, name)
        contents = _generated(reader, name, entry, next(stored)[1]) if entry else {}
        _make_room(reader, copy, written.get(name, {}).get("files"), contents)
        stamps = {}
        for path in sorted(contents):
            files.write(f"{copy}/{path}", contents[path].data, 0o755 if contents[path].executable else 0o644)
            stamps[path] = files.stamp(f"{copy}/{path}")
        yield name, stamps


def follow_purges(reader: Reader, root: str, purges: list[str], written: dict[str, Json]) -> None:
    stamps = {
        f"{root}/{name}/{path}": stamp for name, entry in written.items() for path, stamp in entry["files"].items()
    }
    generated = {path for path, stamp in stamps.items() if files.stamp(path) == stamp}
    skills.scrub_copies(reader, root, purges, generated)
