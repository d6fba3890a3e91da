"""Reading and changing settings."""

import click

from compounded.hooks import hosts
from compounded.store.core import config_format, settings
from compounded.store.history import outside_files, watched

from .. import kit, terminal
from ..app import App

settings_group = kit.Group("config", help="Read and change settings.")


def _keys(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    return [key for key in config_format.keys() if key.startswith(typed)]  # noqa: SIM118


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@settings_group.command("get")
@click.argument("key", required=False, shell_complete=_keys)
def get(app: App, key: str | None) -> None:
    """Show one setting, or all."""
    values = app.read(settings.current_settings).by_key()
    if key:
        config_format.rule_for(key)
        app.show(values[key], lambda: [_spelled(values[key])])
    else:
        app.show(
            values, lambda: [terminal.Table(("", ""), [(name, _spelled(value)) for name, value in values.items()])]
        )


@settings_group.command("set")
@click.argument("key", shell_complete=_keys)
@click.argument("value")
def set_value(app: App, key: str, value: str) -> None:
    """Change a setting."""
    stored = app.write(settings.change_setting, key, value)
    if key == "sessions.index" and not stored and not app.caller.dry_run:
        from .. import past_sessions

        past_sessions.delete(app)
    if key == "memory.history" and stored:
        places = [place for host in hosts.every() for place in watched.places_of(host, ".")]
        app.write(outside_files.watch, places)
    app.done({"key": key, "value": stored}, f"{key} = {_spelled(stored)}")


COMMANDS = [settings_group]
