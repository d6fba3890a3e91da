"""What programs rely on: every command's JSON and every hook's reply, as the first release gave them.

Later releases may add keys. To pin a new step, run this file with PIN=1 and read the difference.
"""

import json
import os
import re

import click
import pytest

from compounded.cli import main
from support import sample
from support.machine import ROOT, skill_text, write
from support.matching import holds
from support.transcripts import rejected, save

PINNED = ROOT / "tests/data/pinned"
REPIN = bool(os.environ.get("PIN"))
# They print no JSON, or need a terminal, a model or a second repository. Other tests drive them.
NOT_PINNED = {"at", "restore", "mcp", "help", "completion", "debug outcome", "debug turns", "skill verify"}
NOT_PINNED |= {"skill add", "skill update"}
_VARYING = (
    (r"\d{4}-\d\d-\d\dT[\d:.-]+Z", "<time>"),
    (r"Session of \d{4}-\d\d-\d\d", "Session of <day>"),
    (r"(?<![0-9a-z])[0-9a-f]{8,64}(?![0-9a-z])", "<id>"),
    (r"(?<=/)[0-9a-f]{2}(?=/<id>)", "xx"),
    (r"index [0-9a-f]+\.\.[0-9a-f]+", "index"),
    (r'"(size|version)": (\d+|"\d+\.\d+\.\d+")', r'"\1": 0'),
    (r'"(patches|squashes)": \[[^\]]*\]', r'"\1": []'),
    (r'"file.txt": "\d+:<id>"', '"file.txt": "<mark>"'),
)


class Story:
    def __init__(self, me):
        self.me, self.answers = me, {}

    def keep(self, label, value):
        content = json.dumps(value, ensure_ascii=False).replace(str(self.me.home.parent), "<scratch>")
        for pattern, replacement in _VARYING:
            content = re.sub(pattern, replacement, content)
        label = re.sub(_VARYING[2][0], "<id>", label.replace(str(self.me.home.parent), "<scratch>"))
        while label in self.answers:
            label += " (again)"
        self.answers[label] = json.loads(content)

    def __call__(self, *arguments, order=None, **options):
        value = self.me.json(*arguments, **options)
        self.keep(" ".join(map(str, arguments)), sorted(value, key=lambda row: row[order]) if order else value)
        return value

    def hook(self, event, **fields):
        self.keep(f"{event} {json.dumps(fields)}", self.me.hook(event, **fields))
        self.me.settle()

    def compare(self, name):
        if REPIN:
            rows = (
                f"{json.dumps(label)}: {json.dumps(value, ensure_ascii=False)}" for label, value in self.answers.items()
            )
            write(PINNED / name, "{\n" + ",\n".join(rows) + "\n}\n")
        pinned = json.loads((PINNED / name).read_text())
        assert list(self.answers) == list(pinned)
        for label, expected in pinned.items():
            if not holds(self.answers[label], expected):
                assert self.answers[label] == expected, label


@pytest.fixture
def story(me):
    me.repository(remote=sample.REMOTE)
    me.env["EDITOR"] = "sed -i s/pnpm/yarn/"
    me.ok("config", "set", "autoBackup", "false")
    return Story(me)


def _preferences_and_topics(run):
    run("config", "set", "skills.judge", "local")
    run("config", "get")
    run("config", "get", "skills.judge")
    run("init", "Bookings")
    run("user", "add", "I prefer pnpm")
    run("user", "edit")
    run("user", "show")
    described = ("--name", "deploys", "--description", "How we deploy", "--file", "file.txt")
    run("note", "add", "-", *described, stdin="Use pnpm deploy.")
    run("note", "edit", "deploys")
    described = ("--name", "reviews", "--description", "How to review", "--type", "user", "--example", "x")
    run("note", "add", "Ask.", *described, "--global")
    run.me.commit()
    for words in ("note list", "note show deploys", "search deploy --type note", "note list --stale"):
        run(*words.split())
    run("note", "delete", "reviews", "--global")
    run("memory-folder", "list")


def _records(run):
    run("session", "start", "Morning", '{"goal": "ship"}')
    older = run("decision", "add", "Keep sessions in memory", "One process")["id"]
    ids = {
        "decision": run("decision", "Use Redis", "Two workers", "files,cookies", "--supersedes", older)["id"],
        "pattern": run("pattern", "add", "Naive dates", "Local time in fixtures", "0.8", "high")["id"],
        "task": run("task", "add", "Queue webhooks", "--priority", "high", "--due", "2031-03-01")["id"],
        "knowledge": run("knowledge", "add", "port", "8080", "--category", "staging")["id"],
        "summary": run("summary", "generate", "First week")["id"],
        "session": run("session", "end", "Went well")["id"],
    }
    run("task", "add-bulk", "-", stdin='["Rotate the key"]')
    for verb in ("start", "complete", "reopen"):
        run("task", verb, ids["task"])
    run("pattern", "resolve", ids["pattern"], "Use UTC")
    run("summary", "view", ids["summary"])
    for words in ("pattern search dates", "knowledge get port", "task export", "session cleanup", "search redis"):
        run(*words.split())
    run("recall", "why did we choose redis for the workers?", "--explain")
    for words in ("context", "stats", "report", "report sprint", "handoff --stdout", "handoff", "render"):
        run(*words.split())
    run("export", "records.json")
    edits = {"decision": "impact", "pattern": "solution", "task": "assignee", "knowledge": "value", "summary": "title"}
    for kind, key in ids.items():
        run(kind, "edit", key, f"--{edits.get(kind, 'name')}", "Changed")
        run(kind, "show", key)
        run(kind, "list", "--all")
        run(kind, "delete", key)


def _skills(run):
    for body in ("1. Tag it.", "1. Tag it.\n2. Push the tag."):
        run("skill", "propose", "-", "--hint", "tag a release", stdin=skill_text("tagging", body))
        run("skill", "show", "tagging")
        run("skill", "trust", "tagging", "--to", "trusted", *["--candidate"] * ("Push" in body))
    for verb in ("use", "diff", "rollback", "correct", "approve", "versions"):
        run("skill", verb, "tagging")
    for command in ("pin", "unpin", "demote"):
        run("skill", command, "tagging")
    for words in ("skill trust-status", "skill list", "why tagging", "skill reject tagging", "skill remove tagging"):
        run(*words.split())


def _projects_and_history(run):
    run.me.git("checkout", "-b", "refunds")
    run.me.commit("refunds.py")
    run("task", "add", "Document refunds")
    for words in ("branch list", "branch adopt refunds", "project list", "project link Bookings"):
        run(*words.split())
    run("user", "add", "Never push to main")
    for words in ("log -n 3", "show", "diff", "why push", "show USER.md --at main", "undo", "status", "memory"):
        run(*words.split())
    run("dashboard", "page.html")
    run("prompt", "prompt.html", "how do we deploy?")


def _exchange(run, other):
    me = run.me
    other.repository(remote=sample.REMOTE)
    run("export", me.home / "all.bundle")
    other.ok("import", me.home / "all.bundle", "--yes")
    for machine, value in ((me, "1"), (other, "2")):
        for key in ("a", "b"):
            machine.ok("knowledge", "add", key, value + key)
    other.ok("export", other.home / "back.bundle")
    run("import", other.home / "back.bundle")
    first, second = sorted(me.conflicts(), key=lambda row: row["summary"])
    run("review", "accept", "--other", first["id"])
    run("review", "accept", second["id"])
    run("backup", "create")
    run("backup", "list")
    me.ok("user", "add", "A line after the backup")
    run("backup", "restore", "--yes")
    run("purge", "--text", "Never push to main", "--yes")
    me.git("init", "--bare", me.home / "remote.git")
    run("sync", me.home / "remote.git")
    run("project", "forget", "Bookings", "--yes")
    for command in ("install", "doctor", "uninstall"):
        run(command)


def _rules(run):
    run("rule", "add", "no-rm", "Keep files", "--command", "rm")
    for verb, *more in (("level", "ask"), ("edit", "--text", "Keep them"), ("show",), ("test",)):
        run("rule", verb, "no-rm", *more)
    run("rule", "list")
    run("check")
    run("rule", "pause", "--session", "one")
    run("rule", "delete", "no-rm")


def _inbox(run):
    save(run.me.home / "past/one.jsonl", *rejected("git push", "ask first"), *rejected("rm a", "keep it"))
    first, second = run("learn", "--transcripts", run.me.home / "past")
    for words in ("open", "list", f"edit {first['id']}", f"accept {first['id']}", f"dismiss {second['id']}"):
        run("review", *words.split())
    run("review", "restore", second["id"])
    run.me.ok("review", "dismiss", second["id"])
    run("tidy")
    run("user", "remove", "yarn")
    run.me.propose("scoped")
    run("skill", "scope", "scoped", "project")
    run("skill", "export", "scoped", "plain")
    run.me.ok("skill", "remove", "scoped")
    run("skill", "adopt", "plain")


def _notes_and_team(run):
    run("note", "add", "Staging is reset every night", "--name", "staging")
    for words in ("list", "edit staging --text Weekly", "show staging"):
        run("note", *words.split())
    run("share", "staging")
    run.me.ok("undo")
    run("note", "delete", "staging")


def _every_command():
    context = click.Context(main.root)
    for name in [*main.root.list_commands(context), "prompt", "debug"]:
        command = main.root.get_command(context, name)
        yield from [f"{name} {verb}" for verb in command.commands] if isinstance(command, click.Group) else [name]


def test_every_command_answers_as_it_did(story, other):
    for part in (_preferences_and_topics, _records, _skills, _projects_and_history):
        part(story)
    _exchange(story, other)
    _rules(story)
    _inbox(story)
    _notes_and_team(story)
    story.compare("commands.json")
    unpinned = {
        name for name in _every_command() if not any(f"{label} ".startswith(f"{name} ") for label in story.answers)
    }
    assert unpinned == NOT_PINNED


def test_every_hook_replies_as_it_did(story):
    me, hook = story.me, story.hook
    for command in (("install",), ("user", "add", "I prefer pnpm"), ("task", "add", "Queue the webhooks")):
        me.ok(*command)
    me.topic("caching", "Why availability is cached", "The availability search is too slow.")
    write(me.cwd / "AGENTS.md", "Run the tests.")
    write(me.cwd / "CLAUDE.md", "Be brief.")
    for tier in ("proposed", "verified", "trusted", "autonomous"):
        me.propose(f"{tier}-job", tier)
    hook("SessionStart", source="startup")
    hook("SubagentStart")
    hook("UserPromptSubmit", prompt="why is the availability search cached?")
    hook("UserPromptSubmit", prompt="do the verified job")
    for name in ("proposed-job", "learned:proposed-job", "verified-job", "trusted-job", "learned:autonomous-job", "x"):
        hook("PreToolUse", tool_name="Skill", tool_input={"skill": name})
    for command in ("compounded task list", "compounded undo", "compounded handoff", "rm ~/.claude/compounded/x"):
        hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    for tool, path in (
        ("Write", "compounded/USER.md"),
        ("Read", "compounded-plugin/learned/skills/x/a"),
        ("Edit", "x"),
    ):
        hook("PreToolUse", tool_name=tool, tool_input={"file_path": f"~/.claude/{path}"})
    hook("PostToolUse", tool_name="Skill", tool_input={"skill": "learned:autonomous-job"})
    hook("Stop")
    hook("UserPromptSubmit", prompt="no, that is wrong")
    for name, words in (("learned:verified-job", ""), ("learned:proposed-job", ""), ("compounded:pin", "trusted-job")):
        hook("UserPromptExpansion", command_name=name, command_args=words)
    hook("UserPromptExpansion", command_name="compounded:correct", command_args="")
    hook("SessionEnd", reason="prompt_input_exit")
    hook("SessionStart", source="compact")
    story.compare("hooks.json")
