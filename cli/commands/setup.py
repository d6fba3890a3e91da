"""Adding our plugin to an agent, and taking it out."""

import os

import click

from compounded.hooks import hosts
from compounded.hooks.events import unread_sessions
from compounded.hooks.protocol.host import Host
from compounded.store.core import text
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.review import first_run_import, inbox
from compounded.store.sessions import conversation, past_sessions
from compounded.store.workspace import Reader

from .. import kit, terminal
from ..app import App

_PRIVACY = """Background calls go through your own login, in the agent that had the conversation:
  After a session, a model reads what you typed, and suggests lessons for `compounded review`.
    To switch it off: compounded config set learn.auto false
  To test a new skill, a model reads it, your preferences, and a digest of a turn that it fits.
    To switch it off: compounded config set skills.verifier false
  To tell whether a skill went well, a model reads it and your next message.
    To switch it off: compounded config set skills.judge local"""


_host = click.option("--host", "name", type=click.Choice(hosts.NAMES, False), help="Only this agent.")


def _make_offers(app: App, host: Host) -> list[str]:
    """Ask about each setting that is in our way. Returns the plugins that were disabled."""
    checks = [check for name, check in host.setup.checks().items() if name in ("plugin", "sandbox")]
    disabled = []
    for problem in app.read(lambda reader: [found for check in checks for found in check(reader)]):
        if problem.offer and app.agrees(f"{problem.cause} {problem.offer.question}"):
            disabled += problem.offer.make() or []
        elif problem.offer:
            app.tell(problem.in_words())
    return disabled


def _next_steps(app: App, host: Host, remaining: list[str]) -> list[str]:
    if remaining:
        opening = f"{host.title} is not on the PATH. Once it is, run `compounded install` again, or:"
        return [opening, *(f"  {step}" for step in remaining)]
    state = app.read(host.setup.state)
    if state == "enabled" or state.startswith("not installed"):  # The marketplace's plugin is written at a start.
        return [f"It is active from your next {host.title} session."]
    return [state]


def _wanted(app: App) -> list[Host]:
    """Claude Code unless only other agents are here, and each of those that the person says yes to."""
    default, *others = hosts.every()
    found = [host for host in others if host.is_present()]
    wanted = [default] if default.is_present() or not found else []
    for host in found:
        if os.path.isdir(host.plugin_folder()) or app.agrees(f"{host.title} is here. Install into it?"):
            wanted.append(host)
        else:
            app.tell(f"{host.title} is here. To use this memory in it: compounded install --host {host.name}")
    return wanted


@kit.command("install")
@_host
def install(app: App, name: str | None) -> None:
    """Create the store, add our plugin to your agents, and look for what you already have."""
    wanted = [hosts.get(name)] if name else _wanted(app)
    plugin, lines = (wanted[0] if wanted else hosts.get()).plugin_folder(), [f"The store is in {app.workspace.root}."]
    data: Json = {"store": app.workspace.root, "plugin": plugin, "remaining": [], "disabled": []}
    data["hosts"] = [host.name for host in wanted]
    if app.caller.dry_run:
        app.done(data, f"the plugin would be written to {plugin}.")
        return
    app.read(Reader.refresh)
    found: Json = {}
    for host in wanted:
        with terminal.progress("Installing"):
            remaining = app.read(host.setup.install)
        data["remaining"] += remaining
        data["disabled"] += _make_offers(app, host)
        found |= {suggestion.id: suggestion for suggestion in app.read(first_run_import.look, host)}
        lines += [f"The plugin for {host.title} is in {host.plugin_folder()}.", *_next_steps(app, host, remaining)]
    if app.output == "text" and not app.quiet:
        app.read(unread_sessions.disclose)
    offers = [
        "",
        "`compounded review` waits for your yes:",
        *(f"  {suggestion.summary}" for suggestion in found.values()),
    ]
    data["found"] = [inbox.row(suggestion) for suggestion in found.values()]
    app.done(data, "\n".join([*lines, "", _PRIVACY, *(offers if found else [])]))


@kit.command("uninstall")
@_host
def uninstall(app: App, name: str | None) -> None:
    """Take our plugin out of every agent, or out of one. Your memory stays, and the index of sessions goes."""
    backups = app.read(lambda reader: reader.backups)
    if not app.caller.dry_run and (moved := app.read(conversation.moved_skills)):
        raise Refusal(f"These skills are not back in their folders yet: {text.some(moved)}.", "run this in a terminal.")
    refusals = []
    for host in [] if app.caller.dry_run else [hosts.get(name)] if name else hosts.every():
        try:
            app.read(host.setup.uninstall)
        except Refusal as refusal:  # One agent's broken settings do not keep us in the others.
            refusals.append(Refusal(f"We are still in {host.title}: {refusal.cause}", refusal.hint))
    if refusals:
        raise Refusal(" ".join(refusal.cause for refusal in refusals), refusals[0].hint)
    is_gone = not any(host.is_installed() for host in hosts.every()) or not name
    if is_gone and not app.caller.dry_run and app.read(lambda reader: reader.exists):
        app.read(past_sessions.delete_unasked_words)
    app.done(
        {"store": app.workspace.root},
        f"The plugin is removed. Your memory stays in {app.workspace.root}, and its backups in {backups}.",
    )


COMMANDS = [install, uninstall]
