"""Importing rules: files in our own format, and those that another importer has converted."""

import os
from collections.abc import Callable
from contextlib import suppress

from ...core import files, limits, text
from ...core.errors import Refusal
from ...core.files import Json
from ...git import tombstones
from ...git.trees import Blob
from ...notes.writer import RecordWriter
from ...rules import rule_format
from ...rules.rule import LEVELS, Rule
from ...team import team_format
from .. import import_summary

_LOOKED_AT = 200


def _is_rule(path: str) -> bool:
    with suppress(Refusal):
        fields = rule_format.document(path, files.read_input(path, limits.DOCUMENT)).fields
        has_trigger = any(key in fields for key in ("command", "edit", "tool", "staged", "stop"))
        return "description" not in fields and (has_trigger or fields.get("level") in LEVELS)
    return False


def files_in(path: str) -> tuple[list[str], bool]:
    """The files at a path that are rules in our format, and whether it holds nothing else."""
    paths = (
        [f"{path}/{name}" for name in files.names(path) if name[0] != "." and name.lower() != "readme.md"]
        if os.path.isdir(path)
        else [path]
    )
    if len(paths) > limits.TEAM_FILES["rules"]:
        paths = paths[:_LOOKED_AT] + [path]
    rules = [path for path in paths if path.endswith(".md") and _is_rule(path)]
    return rules, len(rules) == len(paths)


def read(path: str) -> Rule:
    rule = team_format.parse_rule(path, files.read_input(path, limits.DOCUMENT))
    return rule._replace(path=f"rules/{rule.name}.md")


def bring(
    writer: RecordWriter, paths: list[str], convert: Callable[[str], Rule], everywhere: bool, replace: bool
) -> Json:
    """One commit. A rule that the store has, or had, is left as it is."""
    store, tree, taken = writer.tx.store, writer.tx.tree, dict[str, bytes]()
    root = "" if everywhere else f"projects/{writer.open_project()}/"
    for source in paths:
        try:
            rule = convert(source)
            path, data = root + rule.path, rule_format.render(rule)
            if path in taken or (not replace and tree.read(path) not in (None, data)):
                raise Refusal(f"There is another rule called {rule.name}.")
            if not replace and tree.get(tombstones.path_for(path)):
                raise Refusal("You deleted that rule. --mode replace brings it back.")
        except Refusal as refusal:
            store.tell(f"{os.path.basename(source)} was not imported. {refusal.cause}")
            continue
        if tree.read(path) != data:
            taken[path] = data
    if taken:
        writer.changes |= {path: Blob.of(data) for path, data in taken.items()}
        writer.commit("migrate", f"import: {text.count(len(taken), 'rule')}")
    return import_summary.summary(bool(taken), rules=len(taken))
