"""Shared by the tests of rules."""

import itertools
import re
import shlex

from support.machine import ROOT

LINT_FIRST = (
    *("lint-first", "Lint before you commit", "--command", "git commit"),
    *("--needs-command", "make lint", "--since-edit", "**/*.py"),
)
_IDS = itertools.count()


class Agent:
    """Makes tool calls through the hooks, as a host would."""

    def __init__(self, machine, session="s1"):
        self.machine, self.session, self.reason = machine, session, ""

    def call(self, tool, fails=False, agrees=False, response=None, meanwhile=None, **arguments):
        """Returns the hook's decision, or `ran`. `meanwhile` is what happens while the call runs."""
        fields = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call{next(_IDS)}"}
        reply = self.machine.hook("PreToolUse", self.session, **fields)
        output, self.notice = reply.get("hookSpecificOutput", {}), reply.get("systemMessage", "")
        decision, self.reason = output.get("permissionDecision"), output.get("permissionDecisionReason", "")
        if decision == "deny" or (decision == "ask" and not agrees):
            return decision
        if meanwhile:
            meanwhile()
        event = "PostToolUseFailure" if fails else "PostToolUse"
        self.after = self.machine.context(event, self.session, **fields, tool_response=response or {})
        return "ran"

    def bash(self, command, **options):
        return self.call("Bash", command=command, **options)

    def write(self, path, content="x"):
        return self.call("Write", file_path=str(self.machine.cwd / path), content=content)

    def prompt(self, words):
        return self.machine.context("UserPromptSubmit", self.session, prompt=words)

    def stop(self, again=False):
        return self.machine.hook("Stop", self.session, stop_hook_active=again).get("reason", "")


def example(name):
    """The arguments of `rule add` for one of the manual's examples."""
    manual = (ROOT / "docs/rules.md").read_text().replace("\\\n", "")
    return shlex.split(re.search(rf"(?m)^compounded (rule add {name} .*)", manual)[1])
