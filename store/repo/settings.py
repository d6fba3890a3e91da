"""Changing settings."""

from typing import Any

from compounded.store.base import files
from compounded.store.repo import config
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import Blob


def change(tx: Transaction, key: str, typed: Any) -> Any:
    value, store = config.convert(key, typed), tx.store
    if store.config_file:
        current = config.parse(files.read(store.config_file), store.config_file)
        if not store.dry_run:
            files.rewrite(store.config_file, config.render({**current, key: value}))
    elif config.rule_for(key).get("local"):
        path = store.local(config.PATH)
        store.save_local(path, {**files.load(path), key: value}, durable=True)
    else:
        current = config.parse(tx.tree.read(config.PATH))
        if key not in current or current[key] != value:
            message = CommitMessage(
                "config", f"config: {key} = {str(value).lower() if isinstance(value, bool) else value}"
            )
            tx.commit(message._replace(target="config"), {config.PATH: Blob.of(config.render({**current, key: value}))})
    return value
