"""Settings. schemas/config.json is the one table of keys, defaults and meanings."""

from contextlib import suppress
from typing import Any

from compounded import schemas
from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import documents
from compounded.store.repo.store import Store

PATH = "config.json"
_WORDS = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


def keys() -> dict[str, Json]:
    table: dict[str, Json] = schemas.load("config")["properties"]
    return table


def flatten(nested: Json, prefix: str = "") -> Json:
    flat: Json = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def render(flat: Json) -> bytes:
    nested: Json = {}
    for key, value in flat.items():
        section, dot, name = key.partition(".")
        if dot and section not in flat:
            nested.setdefault(section, {})[name] = value
        else:
            nested[key] = value
    return files.pretty(nested)


def parse(data: bytes | None, name: str = PATH) -> Json:
    return flatten(documents.parse_object(data, name)) if data and data.strip() else {}


def rule_for(key: str) -> Json:
    if key not in keys():
        close = text.nearest(key, list(keys())) or next((name for name in keys() if name.endswith(f".{key}")), None)
        raise Refusal(
            f"There is no setting {key!r}.", f"did you mean {close}?" if close else "see `compounded config get`."
        )
    return keys()[key]


def convert(key: str, value: Any) -> Any:
    """The value in its key's type, however it was spelled."""
    rule, word = rule_for(key), str(value).strip().lower()
    if rule["type"] == "boolean":
        if word not in _WORDS:
            raise Refusal(f"{key} must be true or false.", f"try `compounded config set {key} true`.")
        return _WORDS[word]
    if "enum" in rule:
        if word not in rule["enum"]:
            raise Refusal(f"{key} must be one of {', '.join(rule['enum'])}.", f"the default is {rule['default']}.")
        return word
    if rule["type"] == "string":
        if not isinstance(value, str) or len(value) < rule.get("minLength", 0):
            raise Refusal(f"{key} must be some text.", f"the default is {rule['default']!r}.")
        return value
    low, high = rule.get("minimum", 1e-9), rule.get("maximum", 10**9)
    try:
        number = float(word)
    except ValueError:
        number = -1
    if not low <= number <= high or (rule["type"] == "integer" and not number.is_integer()):
        kind = "a whole number" if rule["type"] == "integer" else "a number"
        raise Refusal(f"{key} must be {kind} from {low:.0f} to {high:,}.", f"the default is {rule['default']}.")
    return int(number) if number.is_integer() else number


def validate(data: bytes, name: str = PATH) -> None:
    try:
        known = {key: convert(key, value) for key, value in parse(data, name).items() if key in keys()}
    except Refusal as refusal:
        raise Refusal(refusal.cause if name in refusal.cause else f"{name}: {refusal.cause}", refusal.hint) from refusal
    if problem := schemas.problem("config", known):
        raise Refusal(f"{name}: {problem}.", "see `compounded config get`.")


def stored(store: Store) -> Json:
    try:
        found = parse(files.read(store.path(PATH)))
        return {key: convert(key, value) if key in keys() else value for key, value in found.items()}
    except Refusal:
        # A typo must not switch a privacy setting back to its default: the last good file holds meanwhile.
        from compounded.store.repo.transaction import snapshot

        with suppress(Refusal), snapshot(store) as tree:
            return parse(tree.read(PATH))
        return {}


def load(store: Store) -> Json:
    """Every setting: the defaults, then the store's, this machine's, and those of the file given with --config."""
    settings = {key: rule["default"] for key, rule in keys().items()}
    for source, local in ((stored, False), (lambda store: files.load(store.local(PATH)), True), (_extra, None)):
        try:
            found = source(store)
        except (Refusal, OSError):
            continue
        for key, value in found.items():
            if key in settings and local in (None, keys()[key].get("local", False)):
                try:
                    settings[key] = convert(key, value)
                except Refusal:
                    continue
    return settings


def _extra(store: Store) -> Json:
    return parse(files.read(store.config_file), store.config_file) if store.config_file else {}
