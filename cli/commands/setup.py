"""Adding the plugin to Claude Code, and taking it out."""

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.hooks import installer
from compounded.hooks.event import plugin_root
from compounded.store.service import access

_PRIVACY = """Two background calls use your own Claude login:
  The verifier sends a proposed skill, USER.md and a digest of the turn that matched its hint.
    To switch it off: compounded config set skills.verifier false
  The judge sends the message that you type after a skill ran.
    To switch it off: compounded config set skills.judge local"""


@kit.command("install")
def install(app: App) -> None:
    """Create the store and add the plugin to Claude Code."""
    data = {"store": app.store.root, "plugin": plugin_root(), "remaining": [], "disabled": []}
    if app.store.dry_run:
        app.done(data, f"the plugin would be written to {plugin_root()}.")
        return
    access.refresh(app.store)
    with terminal.progress("Installing"):
        data["remaining"] = remaining = installer.install(app.store)
    if rivals := installer.rivals():
        if app.agrees(
            f"The upstream plugin {rivals[0]} is enabled, and uses the same folder and commands. Disable it?"
        ):
            installer.disable(rivals)
            data["disabled"] = rivals
        else:
            app.store.tell(
                f"The upstream plugin {rivals[0]} is enabled and conflicts. `compounded install --yes` disables it."
            )
    lines = [f"The store is in {app.store.root}, and the plugin in {plugin_root()}."]
    if remaining:
        lines += [
            "`claude` is not on the PATH. Once it is, run `compounded install` again, or:",
            *(f"  {step}" for step in remaining),
        ]
    else:
        lines.append("It is active from your next Claude Code session.")
    app.done(data, "\n".join([*lines, "", _PRIVACY]))


@kit.command("uninstall")
def uninstall(app: App) -> None:
    """Take the plugin out of Claude Code. The store stays."""
    if not app.store.dry_run:
        installer.uninstall()
    app.done(
        {"store": app.store.root},
        f"The plugin is removed. Your memory stays in {app.store.root}, and its backups in {app.store.backups}.",
    )


COMMANDS = [install, uninstall]
