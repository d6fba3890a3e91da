"""The settings in force: the defaults, then the store's, this machine's, and those of a file given with --config."""

from contextlib import suppress

from . import config_format, confirmed, files
from .config_format import PATH, Settings
from .errors import Refusal
from .files import Json
from .store import Store


def _usable(values: Json) -> Json:
    usable: Json = {}
    for key, value in values.items():
        with suppress(Refusal):
            usable |= config_format.converted({key: value})
    return usable


def _of_store(store: Store) -> Json:
    try:
        return config_format.converted(config_format.parse(files.read(store.path(PATH))))
    except (Refusal, OSError):
        # A typo must not switch a privacy setting back to its default: the last good file holds meanwhile.
        from ..git.trees import snapshot

        with suppress(Refusal, OSError), snapshot(store) as tree:
            return _usable(config_format.parse(tree.read(PATH)))
        return {}


def _of_given_file(store: Store) -> Json:
    if name := store.config_file:
        with suppress(Refusal, OSError):
            return _usable(config_format.parse(files.read(name), name))
    return {}


def load(store: Store) -> Settings:
    rules = config_format.keys()
    shared, local = _of_store(store), _usable(files.load(store.local(PATH)))
    values: Json = {
        key: (local if rule.get("local") else shared).get(key, rule["default"]) for key, rule in rules.items()
    }
    return Settings(*(values | _of_given_file(store)).values())


def check_confirmed(store: Store, key: str, value: str) -> None:
    """Refuse the value of one of `confirmed.KEYS`, unless the person has set it or given it in a file of their own."""
    if _of_given_file(store).get(key) != value:
        confirmed.check(store, key, value)


def save_local(store: Store, key: str, value: object) -> None:
    confirmed.add(store, key, value)
    store.save_local(store.local(PATH), {**files.load(store.local(PATH)), key: value}, durable=True)
