"""Building realistic stores quickly, through the product's own formats and transaction."""

import itertools
import random
import subprocess
from pathlib import Path

from compounded.store.core import clock, kinds
from compounded.store.core.store import Store
from compounded.store.git import cleaning, transaction
from compounded.store.git.commits import CommitMessage
from compounded.store.git.trees import Blob
from compounded.store.notes import record_format
from compounded.store.search import database
from compounded.store.skills.ledger import SkillDraft
from compounded.store.workspace import Writer

_DOMAIN = [
    *("booking", "invoice", "redis", "cache", "migration", "webhook", "payment", "deploy"),
    *("queue", "index", "schema", "session", "token", "retry", "timeout", "worker"),
]
_SYLLABLES = [
    *("ba", "co", "di", "fen", "gu", "ha", "ji", "kor", "lu", "mi"),
    *("nor", "pa", "qui", "ru", "sel", "ti", "ul", "ve", "wo", "xy"),
]
_WORDS = [*("".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3))]
_WORDS[40:40] = _DOMAIN
_ZIPF = list(itertools.accumulate(1 / (rank + 5) for rank in range(len(_WORDS))))
PROMPT = f"why does the booking webhook retry after a redis timeout in {_WORDS[900]} {_WORDS[2500]}?"
SHAPES = [  # Of rules.
    ("--command", "git push --force*", "--command", "tool{0} deploy"),
    ("--command", "git commit", "--needs-command", "make lint{0}", "--since-edit", "**/*.c{0}"),
    ("--edit", "src/**/*.py", "--adds", r"\bcall{0}\("),
    ("--tool", "mcp__tracker{0}__*", "--unless", "project"),
    ("--stop", "--since-edit", "lib{0}/**", "--needs-edit", "tests/**"),
]


def sentence(chance: random.Random, length: int) -> str:
    return " ".join(chance.choices(_WORDS, cum_weights=_ZIPF, k=length))


def _record(chance: random.Random, project: str, number: int) -> tuple[str, Blob]:
    kind = kinds.KINDS[chance.choices(["task", "decision", "knowledge", "pattern", "session"], [4, 2, 2, 1, 1])[0]]
    fields = {"id": f"{chance.getrandbits(48):012x}", kind.body: sentence(chance, 35), kind.title: sentence(chance, 7)}
    fields[kind.time] = clock.iso(1.7e9 + number * 600)
    if kind.name in ("task", "session"):  # As in a real project, most of them are finished.
        fields["status"] = "open" if kind.name == "task" and number % 20 == 0 else "completed"
    return record_format.path_for(project, kind, fields["id"]), Blob.of(
        record_format.render(kind, record_format.normalise(kind, fields))
    )


def skill_steps(chance: random.Random, tx: transaction.Transaction, name: str, uses: int) -> list:
    draft, steps = SkillDraft(tx.store, tx.tree, name), []
    content = f"---\nname: {name}\ndescription: {sentence(chance, 20)}\n---\n{sentence(chance, 200)}\n"
    version = draft.keep({"SKILL.md": Blob.of(content.encode())})
    for kind, details in [
        ("proposed", {"hint": sentence(chance, 8)}),
        ("verified", {}),
        *[("used", {"outcome": "clean"})] * uses,
    ]:
        draft.add(kind, version, **details)
        steps.append((CommitMessage(kind, f"skill({name}): {kind}", target=name), draft.finish()))
        draft.tree, draft.changes = draft.tree.changed(steps[-1][1]), {}
    return steps


def build(project: Path, size: int) -> None:
    """In the current scratch home: `size` records and, from 10,000, 200 skills and 10,000 commits."""
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init", "-qb", "main"], [*identity, "commit", "-q", "--allow-empty", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=project, check=True)
    chance, store, large = random.Random(size), Store(), size >= 10_000
    opened = Writer(store)
    opened.refresh()
    Path(store.path("USER.md")).write_text("- I prefer pnpm\n- Short answers\n")
    Path(store.path("config.json")).write_text('{"autoBackup": false}')
    with opened.project() as writer:
        key = writer.open_project()
        writer.commit("init-project", "project: named")
    with transaction.begin(store) as tx:
        skills = [skill_steps(chance, tx, f"skill-{number}", 10) for number in range(200 if large else 5)]
        steps = [step for row in zip(*skills, strict=True) for step in row]
        commits = 10_000 - len(steps) if large else size
        for start in range(commits):
            changes = dict(_record(chance, key, number) for number in range(start, size, commits))
            steps.append((CommitMessage("task-add", f"task(project): add {sentence(chance, 6)}"), changes))
        tx.commit_all(steps)
    subprocess.run(["git", "-C", store.root, "repack", "-adfq"], check=True)
    cleaning.repack(store)
    database.open_current(store).close()


def size_of_objects(home: Path) -> float:
    """In MB of disk."""
    return sum(path.stat().st_blocks for path in home.glob(".claude/compounded/.git/objects/**/*")) / 2048
