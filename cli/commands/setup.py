"""Adding the plugin to Claude Code, and taking it out."""

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.hooks.learning import unread_sessions
from compounded.store.service.workspace import Reader

_PRIVACY = """Three background calls use your own Claude login:
  After a session, one reads the messages that you typed, and suggests lessons for `compounded review`.
    To switch it off: compounded config set learn.auto false
  The verifier sends a proposed skill, USER.md and a digest of the turn that matched its hint.
    To switch it off: compounded config set skills.verifier false
  The judge sends the message that you type after a skill ran.
    To switch it off: compounded config set skills.judge local"""


@kit.command("install")
def install(app: App) -> None:
    """Create the store and add the plugin to Claude Code."""
    data = {"store": app.workspace.root, "plugin": app.host.plugin_folder(), "remaining": [], "disabled": []}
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
    app.done(data, "\n".join([*lines, "", _PRIVACY]))


@kit.command("uninstall")
def uninstall(app: App) -> None:
    """Take the plugin out of Claude Code. The store stays."""
    backups = app.read(lambda reader: reader.store.backups)
    if not app.caller.dry_run:
        app.read(app.host.setup.uninstall)
    app.done(
        {"store": app.workspace.root},
        f"The plugin is removed. Your memory stays in {app.workspace.root}, and its backups in {backups}.",
    )


COMMANDS = [install, uninstall]
