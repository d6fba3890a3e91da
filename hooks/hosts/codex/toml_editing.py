"""Editing a TOML file that is somebody else's: every statement that we do not change keeps its bytes.

tomlkit edits and writes single statements. It is not given the whole file, because it reorders arrays of tables that
stand apart, and takes the comments below a table for a part of it. tomli reads the result, which must mean what was
asked for.
"""

import copy
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomli
import tomlkit

Path = tuple[str | int, ...]  # Keys of tables, and positions in arrays.

MARK = "# compounded"  # Ends each line that we add.
_NO_LINE_END = f"# The line above had no line end. {MARK}"


class CannotEdit(ValueError):
    """The edit would not have had the meaning that was asked for."""


class _Statement(NamedTuple):
    text: str
    path: Path  # Empty for a comment or a blank line.
    table: Path | None = None  # For a key with its value, the table that it stands in.


def _keys_of(header: str) -> tuple[str, ...]:
    keys, level = [], tomli.loads(header)
    while isinstance(level, dict) and level:
        key, level = next(iter(level.items()))
        keys.append(key)
    return tuple(keys)


def _parses(source: str) -> bool:
    try:
        tomli.loads(source)
    except tomli.TOMLDecodeError:
        return False
    return True


def _keys_before_value(statement: str) -> tuple[str, ...]:
    """A quoted key may hold an equals sign, so the key ends at the first one before which a whole key stands."""
    headers = (f"[{statement[: sign.start()]}]" for sign in re.finditer("=", statement))
    return _keys_of(next(filter(_parses, headers)))


def _statements(source: str) -> Iterator[_Statement]:
    table: Path = ()
    last_positions: dict[Path, int] = {}  # Of each array of tables.
    pending = ""
    for line in re.findall(r".*\n|.+", source):
        could_end = not pending or re.search(r"""[\]}"']""", line)
        pending += line
        if not (could_end and _parses(pending)):
            continue
        statement, start, pending = pending, pending.lstrip()[:2], ""
        if start.startswith("["):
            *parents, last = _keys_of(statement)
            table = ()
            for key in parents:
                table = (*table, key)
                if table in last_positions:
                    table = (*table, last_positions[table])
            table = (*table, last)
            if start == "[[":
                last_positions[table] = last_positions.get(table, -1) + 1
                table = (*table, last_positions[table])
            yield _Statement(statement, table)
        elif start and not start.startswith("#"):
            yield _Statement(statement, (*table, *_keys_before_value(statement)), table)
        else:
            yield _Statement(statement, ())


def _starts_with(path: Path, start: Path) -> bool:
    return path[: len(start)] == start


def inline(value: Any) -> Any:
    """The value as tomlkit writes it on one line."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(inline, value))
        return array
    return tomlkit.item(value)


def _put(container: Any, path: Path, value: Any, convert: Any = copy.deepcopy) -> None:
    """Set a value, making the tables and arrays on the way. The position after an array's last appends to it."""
    first, rest = path[0], path[1:]
    if rest and (first < len(container) if isinstance(first, int) else first in container):
        _put(container[first], rest, value, convert)
        return
    for key in reversed(rest):
        value = [value] if isinstance(key, int) else {key: value}
    if isinstance(first, int) and first == len(container):
        container.append(convert(value))
    else:
        container[first] = convert(value)


def _delete(container: Any, path: Path) -> None:
    for key in path[:-1]:
        container = container[key]
    del container[path[-1]]


def _meaning(value: Any) -> Any:
    """The value in a form that can be compared. An empty table or array counts as absent, and NaN equals itself."""
    if isinstance(value, dict):
        return {key: meant for key, item in value.items() if (meant := _meaning(item)) not in ({}, [])}
    return list(map(_meaning, value)) if isinstance(value, list) else repr(value)


def _table_lines(path: Path, table: dict[str, Any]) -> Iterator[str]:
    name = ".".join(tomlkit.key(key).as_string() for key in path if isinstance(key, str))
    yield f"[[{name}]]" if isinstance(path[-1], int) else f"[{name}]"
    below: list[tuple[Path, Any]] = []
    for key, value in table.items():
        if isinstance(value, dict):
            below.append(((*path, key), value))
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            below += [((*path, key, position), item) for position, item in enumerate(value)]
        else:
            yield f"{tomlkit.key(key).as_string()} = {inline(value).as_string()}"
    for inner_path, inner in below:
        yield from _table_lines(inner_path, inner)


def _with_old_ending(before: str, after: str) -> str:
    """A file that had no line end before our lines gets that back, once nothing follows its last line."""
    first, found, _ = before.partition(_NO_LINE_END)
    if found and after.replace(f"{_NO_LINE_END}\n", "") == first:
        return first.removesuffix("\n")
    return after


class Document:
    """Raises `tomli.TOMLDecodeError` for a source that is not TOML."""

    def __init__(self, source: str) -> None:
        self.source, self.data = source, tomli.loads(source)

    def _become(self, source: str, wanted: dict[str, Any]) -> None:
        if not _parses(source) or _meaning(tomli.loads(source)) != _meaning(wanted):
            raise CannotEdit
        self.source, self.data = source, tomli.loads(source)

    def put(self, path: Path, value: Any) -> None:
        """Change a value where it stands, or add a new table at the end of the file."""
        wanted, statements = copy.deepcopy(self.data), list(_statements(self.source))
        _put(wanted, path, value)
        for number, statement in enumerate(statements):
            if statement.table is not None and _starts_with(path, statement.path):
                edited = tomlkit.parse(statement.text)
                _put(edited, path[len(statement.table) :], value, inline)
                statements[number] = statement._replace(text=edited.as_string())
                self._become("".join(statement.text for statement in statements), wanted)
                return
        ending = f"\n{_NO_LINE_END}\n" if self.source and not self.source.endswith("\n") else ""
        self._become(self.source + ending + "".join(f"{line} {MARK}\n" for line in _table_lines(path, value)), wanted)

    def remove(self, path: Path) -> None:
        """Remove a value with all that it holds. Comments on lines of their own stay."""
        wanted, kept = copy.deepcopy(self.data), []
        _delete(wanted, path)
        for statement in _statements(self.source):
            if _starts_with(statement.path, path):
                continue
            if statement.table is not None and _starts_with(path, statement.path):
                edited = tomlkit.parse(statement.text)
                _delete(edited, path[len(statement.table) :])
                kept.append(edited.as_string())
            else:
                kept.append(statement.text)
        self._become(_with_old_ending(self.source, "".join(kept)), wanted)

    def drop_our_comments(self) -> None:
        self.source = self.source.replace(f"{_NO_LINE_END}\n", "")
