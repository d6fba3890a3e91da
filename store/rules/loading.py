"""Reading rules from their files, so that one holds from the moment it is saved, by whatever means."""

from typing import NamedTuple

from ..core import files
from ..core.errors import Refusal
from ..core.store import Store
from .rule import Rule

_LACKS_PARSER = "is written in YAML, which cannot be read until our packages are installed."


class Loaded(NamedTuple):
    rules: list[Rule]
    broken: dict[str, str]  # For each file that cannot work, the cause.


def folders(store: Store) -> list[str]:
    return [*(f"projects/{project}/rules" for project in files.names(store.path("projects"))), "rules"]


def _parsed(store: Store, paths: list[str]) -> Loaded:
    from ..core import layout, secrets
    from ..git.trees import snapshot
    from . import rule_format

    loaded = Loaded([], {})
    for path in (path for path in paths if not layout.is_litter(path.rpartition("/")[2])):
        try:
            data = files.read(store.path(path)) or b""
            if secrets.find(data.decode(errors="replace")):
                with snapshot(store) as tree:
                    secrets.check(path, data, tree.read(path) or b"")
            loaded.rules.append(rule_format.parse(path, data))
        except Refusal as refusal:
            loaded.broken[path] = refusal.cause
        except ImportError:
            loaded.broken[path] = f"{path} {_LACKS_PARSER}"
        except OSError as error:
            loaded.broken[path] = f"{path} cannot be read: {error.strerror}."
    return loaded


def everything(store: Store) -> Loaded:
    """The rules of all projects, from a cache until a file changes."""
    paths = (f"{folder}/{name}" for folder in folders(store) for name in files.names(store.path(folder)))
    stamps = {path: files.stamp(store.path(path)) for path in paths if path.endswith(".md")}
    cached = files.load(store.cache("rules.json"))
    if cached.get("stamps") == stamps and cached.get("package") == files.stamp(__file__):
        return Loaded([Rule(*row) for row in cached["rules"]], cached["broken"])
    loaded = _parsed(store, list(stamps)) if stamps else Loaded([], {})
    if not any(cause.endswith(_LACKS_PARSER) for cause in loaded.broken.values()):
        store.save_local(
            store.cache("rules.json"), {"stamps": stamps, "package": files.stamp(__file__), **loaded._asdict()}
        )
    return loaded


def of(loaded: Loaded, projects: list[str]) -> Loaded:
    """The rules of some projects, and those for all. One hides another only if it says so."""
    own = ("rules/", *(f"projects/{project}/" for project in projects))
    broken = {path: cause for path, cause in loaded.broken.items() if path.startswith(own)}
    rules = [rule for rule in loaded.rules if rule.path.startswith(own)]
    local = (rule for rule in rules if rule.path.startswith("projects/") and not rule.review)
    lifted = {f"rules/{name}.md" for rule in local for name in rule.instead_of}
    return Loaded([rule for rule in rules if rule.path not in lifted], broken)
