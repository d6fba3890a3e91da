"""A team's rules: from its folder, or from a commit."""

import os
import zlib

from ..core import files
from ..core.errors import Refusal
from ..core.store import Store
from ..git.gateway import Git
from ..rules.loading import Loaded
from ..rules.rule import LEVELS, Rule
from . import choices, folder


def _parsed(source: folder.Source) -> Loaded:
    from . import team_format

    found, problems = folder.parsed(source, "rules", team_format.parse_rule)
    return Loaded(list(found.values()), problems)


def cache_file(store: Store, top: str) -> str:
    return store.cache(f"teams/{zlib.crc32(os.fsencode(top))}-rules.json")


def of_folder(store: Store, source: folder.Source) -> Loaded:
    """From a cache until a file changes."""
    top, (stamps, problems) = source.top, folder.listing(source, "rules")
    if not stamps:
        return Loaded([], problems)
    path = cache_file(store, top)
    cached, basis = files.load(path), [top, stamps, problems, files.stamp(__file__)]
    if cached.get("basis") == basis:
        return Loaded([Rule(*row) for row in cached["rules"]], cached["broken"])
    try:
        loaded = _parsed(source)
    except ImportError:
        return Loaded([], {folder.NAME: f"{folder.NAME}/rules cannot be read until our packages are installed."})
    if not loaded.broken.keys() & source.replaced.keys():  # A partial clone may fetch such a file later.
        store.save_local(path, {"basis": basis, **loaded._asdict()})
    return loaded


def for_person(store: Store, projects: list[str], loaded: Loaded) -> Loaded:
    """At the person's own levels. Each path starts with the project, so that its record is not another team's."""
    moved, prefix, rules = choices.levels(store, projects), "".join(f"{project}:" for project in projects[:1]), []
    for rule in loaded.rules:
        level = next((level for level in LEVELS if level == moved.get(rule.name)), rule.level) if moved else rule.level
        rules.append(Rule(prefix + rule.path, rule.text, level, *rule[3:]))
    return Loaded(rules, loaded.broken)


def _folder_in(git: Git, revision: str) -> tuple[Git, str]:
    """The repository that holds a commit's team folder, and that folder's name there. It may be a submodule."""
    entry = git.text("ls-tree", "--full-tree", "--end-of-options", revision, folder.NAME).split()
    if not entry:
        return git, ""
    if entry[1] == "tree":
        return git, entry[2]
    inner = Git(f"{git.folder}/{folder.NAME}", personal=True)
    if entry[1] == "commit" and os.path.exists(f"{inner.folder}/.git") and inner.ask("cat-file", "-t", entry[2]):
        return inner, entry[2]
    raise Refusal(
        f"In {revision}, {folder.NAME} is a link, or a submodule whose commit is not here. Nothing was checked.",
        "fetch the submodule with its history.",
    )


def of_commit(top: str, revision: str) -> Loaded:
    """A partial clone fetches what this needs."""
    from ..core import limits
    from . import team_format

    (git, tree), loaded = _folder_in(Git(top, personal=True), revision), Loaded([], {})
    listed = git.run("ls-tree", "-z", "-l", "--full-tree", tree, "rules/") if tree else b""
    entries = [entry.split("\t", 1) for entry in os.fsdecode(listed).split("\0")[:-1]]
    if len(entries) > limits.TEAM_FILES["rules"]:
        raise Refusal(f"{revision} has more than the limit of {limits.TEAM_FILES['rules']:,} rules.", "merge some.")
    for about, place in entries:
        (mode, _, oid, size), name, path = about.split(), os.path.basename(place), f"{folder.NAME}/{place}"
        if folder.is_passed_over(name):
            continue
        try:
            if not (mode.startswith("100") and name.lower().endswith(".md")):
                raise Refusal(f"{path} is not a plain .md file.")
            limits.check_size(path, int(size), limits.DOCUMENT)
            loaded.rules.append(team_format.parse_rule(path, git.run("cat-file", "blob", oid)))
        except Refusal as refusal:
            loaded.broken[path] = refusal.cause
    return loaded
