"""The table of our commands: where each is defined, who may run it, and how it is offered.

The guard, Codex's rules, the slash commands and the help are all made from it. It imports no click, so that a hook can
read it.
"""

from enum import Enum
from typing import NamedTuple


class Access(Enum):
    """What happens when the agent runs a command."""

    READS = "runs with no prompt"
    SAVES = "runs with no prompt, and may leave a sandbox to write to the store"
    EDITS = "follows the host's own permissions, and may leave a sandbox to write to the store"
    ACTS = "follows the host's own permissions, since it writes a file in the project or calls a model"
    ASKS = "is shown to the person for a yes"
    DENIED = "is refused: only the person may run it"


READS, SAVES, EDITS, ACTS, ASKS, DENIED = Access
_RECORD = {"list": READS, "show": READS, "edit": EDITS, "delete": ASKS}


class Command(NamedTuple):
    module: str  # In cli/commands.
    access: Access | dict[str, Access]  # For a group, by verb. Its first verb runs when none is given.
    implied: str = ""  # The verb that runs when the first word is text.


_TASK_STEPS = dict.fromkeys(("add", "add-bulk", "start", "complete", "reopen"), SAVES)
_SKILL_READS = dict.fromkeys(("list", "show", "versions", "diff", "trust-status"), READS)
_SKILL_MOVES = dict.fromkeys(
    (
        *("use", "correct", "rollback", "approve", "reject", "scope", "add", "update", "adopt", "export", "remove"),
        *("verify", "trust", "demote", "pin", "unpin"),
    ),
    DENIED,
)
_RULE_CHANGES = dict.fromkeys(("add", "edit", "delete", "level", "pause"), ASKS)
_DECISIONS = dict.fromkeys(("accept", "edit", "dismiss", "restore"), DENIED)

# By the headings of `help --all`.
BY_JOB = {
    "Set up": {
        "install": Command("setup", DENIED),
        "uninstall": Command("setup", DENIED),
        "status": Command("status", READS),
        "doctor": Command("doctor", DENIED),
        "config": Command("config", {"get": READS, "set": DENIED}),
        "completion": Command("shell", DENIED),
        "help": Command("shell", READS),
    },
    "Rules and review": {
        "review": Command("review", {"open": READS, "list": READS, **_DECISIONS}),
        "learn": Command("learn", DENIED),
        "tidy": Command("learn", ACTS),
        "rule": Command("rules", {"list": READS, "show": READS, "test": READS, **_RULE_CHANGES}),
    },
    "Notes": {
        "note": Command("note", {**_RECORD, "add": SAVES}, implied="add"),
        "search": Command("search", READS),
        "recall": Command("search", READS),
        "user": Command("user", {"show": READS, "add": SAVES, "remove": ASKS, "edit": DENIED}),
        "memory": Command("memory", READS),
    },
    "Skills": {"skill": Command("skills", {**_SKILL_READS, "propose": SAVES, **_SKILL_MOVES})},
    "Your team": {
        "share": Command("share", ASKS),
        "check": Command("check", ACTS),
        "render": Command("project", DENIED),
    },
    "Project records": {
        "decision": Command("records", {**_RECORD, "add": SAVES}, implied="add"),
        "pattern": Command("records", {**_RECORD, "add": SAVES, "resolve": SAVES, "search": READS}, implied="add"),
        "task": Command("records", {**_RECORD, **_TASK_STEPS, "export": READS}),
        "knowledge": Command("records", {**_RECORD, "add": SAVES, "get": READS}),
        "session": Command("records", {**_RECORD, "edit": DENIED, "start": SAVES, "end": SAVES, "cleanup": DENIED}),
        "summary": Command("records", {**_RECORD, "generate": SAVES, "view": READS}),
        "init": Command("project", DENIED),
        "project": Command("project", {"list": READS, "link": DENIED, "forget": DENIED}),
        "branch": Command("project", {"list": READS, "adopt": DENIED}),
        "context": Command("reports", READS),
        "stats": Command("reports", READS),
        "report": Command("reports", ACTS),
        "handoff": Command("reports", ACTS),
    },
    "History": {
        **dict.fromkeys(("log", "show", "diff", "why"), Command("history", READS)),
        **dict.fromkeys(("undo", "restore", "at", "purge"), Command("taking_back", DENIED)),
    },
    "Other machines and tools": {
        **dict.fromkeys(("export", "import", "sync"), Command("exchange", DENIED)),
        "backup": Command("exchange", dict.fromkeys(("create", "list", "restore"), DENIED), implied="create"),
        "dashboard": Command("pages", DENIED),
        "mcp": Command("mcp", DENIED),
    },
}
HIDDEN = {
    "prompt": Command("pages", DENIED),
    "memory-folder": Command("note", _RECORD),
    "debug": Command("debug", {"outcome": DENIED, "turns": DENIED}),
}
COMMANDS = {name: command for table in (*BY_JOB.values(), HIDDEN) for name, command in table.items()}

# What the first page of the help lists, in words for a newcomer.
EVERYDAY = {
    "Every day": {
        "review": "Decide on what has been suggested.",
        "learn": "Find lessons in past sessions.",
        "rule": "Advise the agent, or hold it to something.",
        "note": "Save something to remember, or list it all.",
        "skill": "See the agent's skills, and set how far each is trusted.",
        "search": "Look something up, also in past sessions.",
        "undo": "Take the last change back.",
    },
    "With others": {
        "share": "Give a rule, a note or a skill to your team.",
        "check": "Judge a diff by the rules, in a git hook or CI.",
        "sync": "Keep your own machines in step.",
    },
    "Now and then": {
        "dashboard": "Write a page of what it has done for you.",
        "restore": "Return memory to how it was.",
        "at": "Run an agent with memory as it was.",
        "why": "Trace something to its source.",
        "status": "Show what is in play.",
        "doctor": "Find and mend problems.",
        "config": "Read and change settings.",
        "install": "Add it to your agents.",
        "uninstall": "Take it out. Your memory stays.",
        "help": "Explain a command. With --all, list every one.",
    },
}

# The commands that the person can also type after a slash, by their last word: what each does, and its arguments.
SLASH = {
    "status": ("Show the memory layers, skills and recent moves", ""),
    "skill trust-status": ("Show how near each skill is to its next move", ""),
    "skill trust": ("Move a skill to a tier", "NAME --to TIER"),
    "skill demote": ("Move a skill down one tier", "NAME"),
    "skill pin": ("Hold a skill at its tier", "NAME"),
    "skill unpin": ("Let a skill move again", "NAME"),
    "skill verify": ("Have a proposal verified in the background", "NAME"),
    "skill correct": ("Record that a skill went wrong, by default the last one loaded", "[NAME]"),
    "rule": ("List the rules, or pause, test or change one", "[pause [NAME] | level NAME LEVEL | test NAME]"),
    "review": ("See what has been suggested, and accept or dismiss it", "[PAGE | accept ID | dismiss ID]"),
    "tidy": ("Find duplicates, contradictions and stale notes for review", "[--no-model]"),
    "log": ("Show the history of memory", "[TARGET]"),
    "diff": ("Show what a commit changed", "[REV]"),
    "undo": ("Take back a commit", "[REV]"),
    "export": ("Write the store to a bundle", "FILE"),
    "import": ("Merge a bundle into the store", "PATH [--yes]"),
    "memory": ("Show an overview of memory", ""),
}
BY_SLASH_NAME = {spelling.split()[-1]: spelling for spelling in SLASH}


def verbs_of(name: str) -> dict[str, Access]:
    """The verbs of a group. Any other command has none."""
    access = COMMANDS[name].access if name in COMMANDS else None
    return access if isinstance(access, dict) else {}


def _by_spelling() -> dict[str, Access]:
    found: dict[str, Access] = {}
    for name, command in COMMANDS.items():
        if isinstance(command.access, dict):
            found |= {f"{name} {verb}": access for verb, access in command.access.items()}
        else:
            found[name] = command.access
    return found


ACCESS = _by_spelling()  # Such as "note add".


def having(*wanted: Access) -> list[str]:
    """The spelling of each command that has one of these kinds of access."""
    return [spelling for spelling, access in ACCESS.items() if access in wanted]
