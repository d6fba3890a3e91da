"""Writing the team's folder, or else the person's project-wide memory, into the project's own files."""

import codecs
import os
import re
from collections.abc import Sequence

from ..core import files, kinds, text
from ..core.errors import NeedsConsent, Refusal
from ..core.files import Json
from ..core.store import Store
from ..project import locating, state
from ..project.checkout_state import CheckoutState
from ..rules import loading
from ..search import queries
from ..search.connection import Database
from ..search.queries import View
from ..team import folder, in_force, team_block
from . import block, exporting, record_format

BEGIN, END = "<!-- BEGIN COMPOUNDED -->", "<!-- END COMPOUNDED -->"
_KINDS = [kinds.ALL[name] for name in ("topic", "knowledge", "pattern", "decision", "task")]
# These are kept current only once the person has seen `render` write them.
_NEED_A_RENDER = ("rules", "notes")
_MARK = "<!-- Written by `compounded render`. Edits are overwritten. -->"
_OPENING = "Written by `compounded render`. Edits between these markers are overwritten."
_IN_BLOCK = 15
_CODEX_READS = 32 * 1024
_AGENTS_FILES = ("CLAUDE.md", "GEMINI.md", "AGENTS.md")
OPTED_IN = "render.json"


def _without_imports(content: str) -> str:
    """Escape each @ that could import a file. A word's first cannot, if it follows a letter or digit."""

    def escape(word: re.Match[str]) -> str:
        start, rest = word[1] or "", word[2]
        return start + re.sub(r"(\\*)@(?=\S)", lambda sign: sign[1] + ("@" if len(sign[1]) % 2 else "\\@"), rest)

    return re.sub(r"(?<!\S)(?=\S*@)([^\s@]*[A-Za-z0-9]@)?(\S*)", escape, content)


def _unformatted(words: str) -> str:
    """Between the marks with which Prettier leaves a text as it is. It would otherwise undo each render."""
    return f"<!-- prettier-ignore-start -->\n\n{words.strip()}\n\n<!-- prettier-ignore-end -->"


def with_block(data: bytes, words: str, name: str) -> bytes:
    """The file with our block put in or replaced. Every other byte stays, whatever the encoding and line ends."""
    content, encoding = text.decode(data, name), text.encoding_of(data)
    begin, end, crlf = (part.encode(encoding) for part in (BEGIN, END, "\r\n"))
    newline = "\r\n" if crlf in data else "\n"
    inert = _without_imports(words.replace("<!--", "&lt;!--"))
    new = f"{BEGIN}\n\n{_unformatted(inert)}\n\n{END}".replace("\n", newline).encode(encoding, "replace")
    counts = data.count(begin), data.count(end), len(re.findall(r"<!-*\s*(?:BEGIN|END) COMPOUNDED", content))
    if counts == (0, 0, 0):
        gap = newline * (0 if not data else 1 if data.endswith("\n".encode(encoding)) else 2)
        return data + gap.encode(encoding) + new + newline.encode(encoding)
    if counts != (1, 1, 2) or data.index(end) < data.index(begin):
        raise Refusal(f"The markers in {name} are damaged.", f"leave one {BEGIN} followed by one {END}, or neither.")
    return data[: data.index(begin)] + new + data[data.index(end) + len(end) :]


def _is_foreign(path: str) -> bool:
    return bool(data := files.read(path)) and _MARK not in text.readable(data or b"")


def _set_aside(store: Store, path: str) -> None:
    copy = store.local(f"set-aside/{files.random_id()}/{os.path.basename(path)}")
    files.write(copy, files.read(path) or b"", durable=True)
    store.tell(f"{path} was not written by compounded. A copy of it is kept as {copy}.")


def _block_in(path: str) -> str:
    return text.readable(files.read(path) or b"").partition(BEGIN)[2].partition(END)[0]


def _with_block_at(store: Store, top: str, name: str, lines: list[str]) -> bytes:
    """In AGENTS.md, a block that Codex would not reach goes to the top."""
    data = with_block(files.read(os.path.join(top, name)) or b"", "\n".join(lines), name)
    start, end = data.find(BEGIN.encode()), data.find(END.encode()) + len(END)
    if os.path.basename(name) != "AGENTS.md" or start < 0 or end <= _CODEX_READS:
        return data
    store.tell(f"Codex reads only the first 32 KiB of {name}, so the block stands at its top. Shorten the file.")
    mark, newline = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8), b"\r\n" if b"\r\n" in data else b"\n"
    parts = (data[start:end], data[len(mark) : start].rstrip(b"\r\n"), data[end:].strip(b"\r\n"))
    return mark + (newline * 2).join(filter(None, parts)) + newline


def _bullet(kind: kinds.Kind, record: Json, file: str) -> str:
    title, prose = record_format.as_text(record[kind.title]), record_format.prose(kind, record)
    return block.note_bullet(title, prose, file, exporting.heading(kind, record))


def _of_private_memory(store: Store, view: View, name: str, parts: Sequence[str]) -> dict[str, bytes]:
    top = view.here.top
    only_agents = os.path.exists(f"{top}/AGENTS.md") and not os.path.exists(f"{top}/CLAUDE.md")
    name = name or files.load(store.local(OPTED_IN)).get(top) or ("AGENTS.md" if only_agents else "CLAUDE.md")
    unmerged = [key for key, state in view.here.states.items() if state != "merged"]
    wide = View(view.db, view.here._replace(states=dict.fromkeys(unmerged, "open")))
    rules = loading.of(loading.everything(store), view.here.projects).rules if "rules" in parts else []
    own_rules = [rule for rule in rules if rule.path.startswith("projects/") and not rule.review]
    wanted, sections = {}, {"Rules": block.rule_bullets(sorted(own_rules, key=lambda rule: rule.name))}
    for kind in _KINDS:
        if kind is kinds.NOTE and "notes" not in parts:
            continue
        records = [found.fields for found in queries.select(wide, kind)]
        records = [record for record in records if not exporting.is_personal(kind, record)]
        records = [record | queries.unmerged_origin(wide.here, record) for record in records]
        records.sort(
            key=lambda record: (record_format.rank(record), record_format.as_text(record[kind.title]), record["id"])
        )
        path = f".claude/context/{kind.plural}.md"
        listed = "\n".join([f"# {kind.plural.title()}", "", *exporting.markdown_list(kind, records)])
        wanted[path] = text.encode(f"{_MARK}\n\n{_unformatted(listed)}\n")
        if records:
            bullets = [_bullet(kind, record, path) for record in records[:_IN_BLOCK]]
            sections[kind.plural.title()] = [*bullets, f"All {len(records)}: `{path}`"]
    return {**wanted, name: _with_block_at(store, top, name, block.lines(_OPENING, sections))}


def _checked_out(store: Store, top: str) -> folder.Source:
    """The branch's own folder, so that everyone who renders that branch gets the same bytes."""
    if not locating.find(top).is_sparse():
        return folder.Source(top)
    return in_force.find(store, top, state.find(store, top).projects).checked_out


def _is_teams(store: Store, top: str) -> bool:
    """Once a block is the team's, nothing private goes into it, even when the folder's last file is gone."""
    return _checked_out(store, top).exists or any(
        team_block.OPENING in _block_in(f"{top}/{file}") for file in _AGENTS_FILES
    )


def _teams_files(top: str) -> list[str]:
    """The same for every colleague: AGENTS.md, and each other agent's file that neither imports it nor is a link."""
    names = []
    for name in _AGENTS_FILES:
        path = f"{top}/{name}"
        if os.path.islink(path) and files.path_from(top, path) not in _AGENTS_FILES:
            raise Refusal(f"{name} is a link to some other file.", "name the file to write with --file.")
        content = text.readable(files.read(path) or b"")
        is_wanted = name == "AGENTS.md" or BEGIN in content or (os.path.isfile(path) and "@AGENTS.md" not in content)
        if is_wanted:
            names.append(files.path_from(top, path) or name)
    return list(dict.fromkeys(names))


def _of_teams_folder(store: Store, top: str, name: str) -> dict[str, bytes]:
    source = _checked_out(store, top)
    for path in source.replaced:
        source.read_replaced(path)  # One that was never fetched must not drop out of the block.
    lines, problems = team_block.lines(source)
    for cause in problems.values():
        store.tell(f"{cause} It is not rendered.")
    return {
        file_name: _with_block_at(store, top, file_name, lines) for file_name in ([name] if name else _teams_files(top))
    }


def _subjects(content: str) -> dict[str, str]:
    """For each bullet of ours in a text, by a hash: the title of a record, or the words of a rule."""
    found = (
        re.sub(r"\*\*.*", "", line.removeprefix("- ").removeprefix("**"))
        for line in content.splitlines()
        if line[:2] == "- "
    )
    return {text.digest(re.sub(r"\W", "", words)[:100]): words for words in found}


def _rendered_in(data: bytes) -> dict[str, str]:
    """The team's folder is reviewed in the project, so what came from there is nobody's alone."""
    content = text.readable(data)
    own = content if _MARK in content else content.partition(BEGIN)[2].partition(END)[0]
    return {} if team_block.OPENING in own else _subjects(own)


def _ever_rendered(store: Store, top: str) -> str:
    return store.local(f"rendered/{text.digest(top)}.json")


def _someone_elses(store: Store, view: View, wanted: dict[str, bytes], changed: list[str]) -> list[str]:
    """What would go from the files, though this person never rendered it and their store does not know it."""
    top = view.here.top
    there = {
        key: words
        for path in changed
        for key, words in _rendered_in(files.read(os.path.join(top, path)) or b"").items()
    }
    kept = {key for data in wanted.values() for key in _subjects(text.readable(data))}
    gone = there.keys() - kept - set(files.load(_ever_rendered(store, top)).get("subjects", []))
    if gone:
        own = (record for kind in _KINDS for record in queries.select(view, kind, closed_too=True, all_branches=True))
        gone -= _subjects("\n".join(f"- **{text.one_line(record.title)}**" for record in own)).keys()
        everything = "".join(re.sub(r"\W", "", text.readable(data)) for data in wanted.values())
        gone = {key for key in gone if re.sub(r"\W", "", there[key])[:100] not in everything}
    return sorted(there[key] for key in gone)


def _wanted(
    store: Store, view: View, name: str, parts: Sequence[str] = _NEED_A_RENDER
) -> tuple[dict[str, bytes], list[str]]:
    """Each file as it should be, and those that are not so."""
    top = view.here.top
    wanted = (
        _of_teams_folder(store, top, name) if _is_teams(store, top) else _of_private_memory(store, view, name, parts)
    )
    return wanted, [path for path, data in wanted.items() if files.read(os.path.join(top, path)) != data]


def _left_from_private_memory(store: Store, top: str) -> list[str]:
    """Once the block is the team's nothing keeps these files current, so they would go on showing deleted notes."""
    paths = [f".claude/context/{kind.plural}.md" for kind in _KINDS] if _is_teams(store, top) else []
    return [path for path in paths if _MARK in text.readable(files.read(os.path.join(top, path)) or b"")]


def stale(store: Store, view: View, name: str = "") -> list[str]:
    return [*_wanted(store, view, name)[1], *_left_from_private_memory(store, view.here.top)]


def run(
    store: Store, view: View, name: str = "", consent: bool = False, parts: Sequence[str] = _NEED_A_RENDER
) -> list[str]:
    """Returns the files that changed."""
    top, (wanted, changed) = view.here.top, _wanted(store, view, name, parts)
    name = list(wanted)[-1]
    foreign = [
        path
        for path in changed
        if path.startswith(".claude/context/") and path != name and _is_foreign(os.path.join(top, path))
    ]
    if foreign and not consent:
        raise NeedsConsent(f"Rendering would replace what compounded did not write: {text.some(foreign)}.")
    if not consent and (others := _someone_elses(store, view, wanted, changed)):
        raise NeedsConsent(
            f"Rendering would remove what someone else rendered: {text.some(others, 3)}. "
            "`compounded share` keeps everyone's."
        )
    outdated = _left_from_private_memory(store, top)
    if not store.caller.dry_run:
        for path in outdated:
            files.remove(os.path.join(top, path))
        for path in changed:
            if path in foreign:
                _set_aside(store, os.path.join(top, path))
            files.rewrite(os.path.join(top, path), wanted[path])
        _remember(store, view.here, name, wanted, parts)
    return [*changed, *outdated]


def _remember(store: Store, here: CheckoutState, name: str, wanted: dict[str, bytes], parts: Sequence[str]) -> None:
    """Private memory is kept current from now on. The team's block changes only when somebody renders it."""
    if _is_teams(store, here.top):
        stop(store, here)
        return
    earlier = files.load(path := _ever_rendered(store, here.top))
    subjects = sorted({*earlier.get("subjects", []), *(key for data in wanted.values() for key in _rendered_in(data))})
    if (now := {"subjects": subjects, **dict.fromkeys(parts, True)}) != earlier:
        store.save_local(path, now)
    if (opted := files.load(store.local(OPTED_IN))).get(here.top) != name:
        store.save_local(store.local(OPTED_IN), {**opted, here.top: name})


def stop(store: Store, here: CheckoutState) -> None:
    opted = files.load(store.local(OPTED_IN))
    store.save_local(store.local(OPTED_IN), {top: name for top, name in opted.items() if top != here.top})


def keep_current(store: Store, db: Database, changed: set[str]) -> None:
    """After a write, renew the block in each checkout whose owner ran `render` and still has it."""
    touched = {path.split("/")[1] for path in changed}
    for top, name in files.load(store.local(OPTED_IN)).items():
        try:
            if " COMPOUNDED -" in text.readable(files.read(os.path.join(top, name)) or b"") and not _is_teams(
                store, top
            ):
                here = state.find(store, top)
                if not touched or not here.projects or touched.intersection(here.projects):
                    earlier = files.load(_ever_rendered(store, top))
                    run(store, View(db, here), parts=[part for part in _NEED_A_RENDER if earlier.get(part)])
        except Refusal as refusal:
            store.tell(refusal.cause)
        except OSError as error:
            store.tell(f"{error.filename} could not be brought up to date: {error.strerror}.")
