"""Adding the plugin to Claude Code, and taking it out."""

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.hooks.learning import belongings, unread_sessions
from compounded.store.base import text
from compounded.store.base.files import Json
from compounded.store.service import adopting, inbox
from compounded.store.service.workspace import Reader

_PRIVACY = """Three background calls use your own Claude login:
  After a session, one reads the messages that you typed, and suggests lessons for `compounded review`.
    To switch it off: compounded config set learn.auto false
  The verifier sends a proposed skill, USER.md and a digest of the turn that matched its hint.
    To switch it off: compounded config set skills.verifier false
  The judge sends the message that you type after a skill ran.
    To switch it off: compounded config set skills.judge local"""


def _offer_sandbox_setting(app: App) -> None:
    for problem in app.read(lambda reader: list(app.host.setup.checks()["sandbox"](reader))):
        if problem.fix and app.agrees(f"{problem.cause} Let it write to the store?"):
            problem.fix()
        else:
            app.tell(f"{problem.cause} {problem.advice}")


def _offer_skills_back(app: App) -> None:
    adopted = app.read(adopting.taken_from)
    if adopted and app.agrees(f"Put {text.count(len(adopted), 'adopted skill')} back as plain folders?"):
        for name, path in adopted.items():
            app.read(adopting.put_back, name, path)
    elif adopted:
        app.tell(f"Adopted skills stay in the store: {text.some(list(adopted))}. `uninstall --yes` puts them back.")


@kit.command("install")
def install(app: App) -> None:
    """Create the store and add the plugin to Claude Code."""
    data: Json = {"store": app.workspace.root, "plugin": app.host.plugin_folder(), "remaining": [], "disabled": []}
    if app.caller.dry_run:
        app.done(data, f"the plugin would be written to {app.host.plugin_folder()}.")
        return
    app.read(Reader.refresh)
    with terminal.progress("Installing"):
        data["remaining"] = remaining = app.read(app.host.setup.install)
    if rivals := app.host.setup.rivals():
        if app.agrees(
            f"The upstream plugin {rivals[0]} is enabled, and uses the same folder and commands. Disable it?"
        ):
            app.host.setup.disable(rivals)
            data["disabled"] = rivals
        else:
            app.tell(
                f"The upstream plugin {rivals[0]} is enabled and conflicts. `compounded install --yes` disables it."
            )
    _offer_sandbox_setting(app)
    found = app.read(belongings.look, app.host)
    data["found"] = [inbox.row(one) for one in found]
    lines = [f"The store is in {app.workspace.root}, and the plugin in {app.host.plugin_folder()}."]
    if remaining:
        lines += [
            f"{app.host.title} is not on the PATH. Once it is, run `compounded install` again, or:",
            *(f"  {step}" for step in remaining),
        ]
    else:
        lines.append(f"It is active from your next {app.host.title} session.")
    if app.output == "text" and not app.quiet:
        app.read(unread_sessions.disclose)
    offers = ["", "`compounded review` waits for your yes:", *(f"  {one.summary}" for one in found)] * bool(found)
    app.done(data, "\n".join([*lines, "", _PRIVACY, *offers]))


@kit.command("uninstall")
def uninstall(app: App) -> None:
    """Take the plugin out of Claude Code. The store stays."""
    backups = app.read(lambda reader: reader.store.backups)
    if not app.caller.dry_run:
        _offer_skills_back(app)
        app.read(app.host.setup.uninstall)
    app.done(
        {"store": app.workspace.root},
        f"The plugin is removed. Your memory stays in {app.workspace.root}, and its backups in {backups}.",
    )


COMMANDS = [install, uninstall]
