"""Changing settings."""

from typing import Any

from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Blob
from ..workspace import Reader, Writer
from . import config, config_format, files
from .config_format import Settings


def change(tx: Transaction, key: str, typed: Any) -> Any:
    value, store = config_format.convert(key, typed), tx.store
    if store.config_file:
        current = config_format.parse(files.read(store.config_file), store.config_file)
        if not store.caller.dry_run:
            files.rewrite(store.config_file, config_format.render({**current, key: value}))
    elif config_format.rule_for(key).get("local"):
        config.save_local(store, key, value)
    else:
        current = config_format.parse(tx.tree.read(config_format.PATH))
        if key not in current or current[key] != value:
            message = CommitMessage(
                "config", f"config: {key} = {str(value).lower() if isinstance(value, bool) else value}"
            )
            tx.commit(
                message._replace(target="config"),
                {config_format.PATH: Blob.of(config_format.render({**current, key: value}))},
            )
    return value


def current_settings(reader: Reader) -> Settings:
    reader.refresh(create=False)
    return reader.settings


def change_setting(writer: Writer, key: str, value: object) -> object:
    config_format.convert(key, value)
    with writer.transaction() as tx:
        return change(tx, key, value)
