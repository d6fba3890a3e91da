"""Changing settings."""

from typing import Any

from compounded.store.core import config, config_format, files
from compounded.store.core.config_format import Settings
from compounded.store.git.commits import CommitMessage
from compounded.store.git.transaction import Transaction
from compounded.store.git.trees import Blob
from compounded.store.workspace import Reader, Writer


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
