"""A small, realistic store with every kind of content. To keep one for a new format, from tests/:

python -m support.sample data/stores
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from compounded.store.core import layout, spool
from compounded.store.core.kinds import KINDS
from compounded.store.core.store import Store
from support.machine import ROOT, Machine, write

REMOTE = "https://example.com/team/bookings.git"
SKILLS = {  # Description, clean uses.
    "release-notes": ("Write release notes from the pull requests merged since the last tag.", 12),
    "db-migration": ("Add an Alembic migration and check that it rolls back.", 7),
    "flaky-test-hunt": ("Bisect a test that fails at random, by order and by seed.", 11),
    "bump-dependency": ("Upgrade one dependency, read its changelog and run the suite.", 2),
}
QUESTIONS = [
    *(f"{kind} list --all" for kind in KINDS),
    *("user show", "config get", "note list", "skill list", "log"),
    *(f"skill {verb} {name}" for verb in ("show", "versions") for name in (*SKILLS, "api-docs")),
]


def _propose(me, name, description, steps="1. Do it.\n2. Check it."):
    folder = me.home / "drafts" / name
    write(folder / "SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\n{steps}\n")
    me.ok("skill", "propose", folder, "--hint", f"a request to {description.lower()}")


def _skills(me):
    write(me.home / "drafts/release-notes/scripts/merged.sh", "#!/bin/sh\ngit log --merges\n", 0o755)
    write(me.home / "drafts/release-notes/logo.bin", bytes(range(256)))
    for name, (description, uses) in SKILLS.items():
        _propose(me, name, description)
        me.ok("skill", "trust", name, "--to", "verified")
        for _ in range(uses):
            me.ok("skill", "use", name)
    me.ok("skill", "correct", "flaky-test-hunt")
    me.ok("skill", "use", "flaky-test-hunt")
    me.ok("skill", "approve", "release-notes")
    me.ok("skill", "pin", "release-notes")
    _propose(me, "db-migration", SKILLS["db-migration"][0], "1. Do it.\n2. Check it on a copy of the data.")
    _propose(me, "api-docs", "Regenerate the OpenAPI reference after a route changes.")
    _propose(me, "fix-tuesday-outage", "Restart the worker that hung on Tuesday.")
    me.ok("skill", "reject", "fix-tuesday-outage", "--reason", "Tied to one occasion.")
    me.ok("skill", "demote", "bump-dependency")
    me.ok("undo")


def _records(me):
    old = me.json("decision", "Keep sessions in memory", "One process is enough")["id"]
    me.ok("decision", "Keep sessions in Redis", "Two workers must share them", "Postgres,cookies", "--supersedes", old)
    me.ok("task", "add", "Send webhooks through the queue", "--priority", "high", "--due", "2027-03-01")
    me.ok("task", "add", "予約ページを翻訳する")
    me.ok("task", "complete", me.json("task", "add", "Log with make 2>&1 > ../out.log")["id"], "007")
    me.ok("task", "delete", me.json("task", "add", "A task that was deleted")["id"])
    me.ok("pattern", "Naive datetimes", "Fixtures build dates in local time", "0.8", "critical")
    me.ok("knowledge", "add", "port", "8080", "--category", "staging")
    me.ok("summary", "generate", "First week")
    me.topic("availability", "Why availability is cached for a minute", "The search is too slow.", "--file", "file.txt")
    me.topic("reviews", "How to word a code review", "Ask, do not order.", "--global", "--example", "review this")
    for branch in ("refunds", "waitlist"):
        me.git("checkout", "-b", branch, "main")
        me.commit(f"{branch}.py")
        me.ok("task", "add", f"Document {branch}", CLAUDE_CODE_SESSION_ID=f"{branch}-session")
    me.git("checkout", "main")
    me.git("merge", "refunds")
    me.ok("session", "end", "Refunds are merged")


def fill(me, other):
    me.cwd = me.repository(me.home / "bookings", REMOTE)
    other.repository(remote=REMOTE)
    for key, value in {"skills.proposal_ttl_days": 100_000, "autoBackup": False, "editor": "builtin"}.items():
        me.ok("config", "set", key, value)
    for line in ("I prefer pnpm to npm", "Answer briefly, and show the command", "Never push to main"):
        me.ok("user", "add", line)
    _skills(me)
    _records(me)
    me.send_to(other)
    for machine, port in ((me, "8081"), (other, "9090")):
        machine.ok("knowledge", "add", "port", port, "--category", "staging")
    other.send_to(me)


def _add_rarities(me):
    me.ok("import", ROOT / "tests/data/peers/compounded-v1/home", "--yes")
    me.ok("knowledge", "add", "door", "the code is open sesame")
    me.ok("purge", "--text", "open sesame", "--yes")
    me.ok("config", "set", "memory.user_char_limit", "60")
    me.ok("rule", "add", "no-force", "Never force-push", "--command", "git push --force*", "--global")
    write(me.config / "CLAUDE.md", "Be brief.\n")
    me.hook("SessionStart", source="startup")
    me.ok("review", "dismiss", "--kind", "history")
    me.ok("config", "set", "memory.history", "true")
    me.hook("SessionStart", source="startup")
    me.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push --force"})
    me.hook("SessionEnd", reason="other")
    me.settle()
    me.ok("config", "set", "memory.history", "false")  # A local setting, which no bundle carries.


def keep(target):
    """The store's folder with a use still in its spool, its bundle, and what the commands in QUESTIONS answer."""
    name = f"format-{layout.FORMAT}"
    with tempfile.TemporaryDirectory() as folder:
        me = Machine(Path(folder, "me"))
        fill(me, Machine(Path(folder, "other")))
        _add_rarities(me)
        me.ok("export", target / f"{name}.bundle", "--force")
        answers = {question: me.json(*question.split()) for question in QUESTIONS}
        write(target / f"{name}.json", json.dumps(answers, indent=1, ensure_ascii=False) + "\n")
        use = {"skill": "bump-dependency", "version": me.skill("bump-dependency")["version"]}
        spool.add(Store(str(me.store)), "use", {**use, "outcome": "clean", "evidence": "spooled"})
        for scratch in ("cache", "logs", ".git/compounded/sessions"):  # They name the scratch home.
            shutil.rmtree(me.store / scratch, ignore_errors=True)
        (me.store / ".git/compounded/paths.json").unlink()
        me.store_git("-c", "core.untrackedCache=false", "update-index", "--no-untracked-cache")
        with tarfile.open(target / f"{name}.tar.gz", "w:gz") as archive:
            archive.add(me.store, "compounded")


if __name__ == "__main__":
    keep(Path(sys.argv[1]).resolve())
