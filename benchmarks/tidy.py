"""What `tidy` finds with no model: python benchmarks/tidy.py [SEED]

Among 1,000 records, 100 repeat an earlier one and 50 contradict one. The others are made from the same sentences, so
many differ in a single word.
"""

import itertools
import json
import random
import sys
import tempfile
import time
from pathlib import Path

import scratch

from compounded.store.api import Memory

PARTS = "billing search checkout gateway mailer scheduler importer admin reporting ledger inventory shipping".split()  # noqa: SIM905
CHOICES = {
    "logging": ("zap", "slog"),
    "caching": ("Redis", "Memcached"),
    "background jobs": ("Celery", "Dramatiq"),
    "metrics": ("Prometheus", "StatsD"),
    "schema migrations": ("Alembic", "Flyway"),
    "unit tests": ("Jest", "Vitest"),
    "feature flags": ("Unleash", "Flagsmith"),
    "tracing": ("Jaeger", "Tempo"),
    "secrets": ("Vault", "SOPS"),
    "linting": ("ESLint", "Biome"),
}
REASONS = ("The team knows it well", "It was the fastest in our trial", "It needs no extra server", "Support is good")
VERBS = {"Fix": "Repair", "Document": "Document", "Remove": "Delete", "Add": "Implement", "Upgrade": "Bump"}
THINGS = (
    *("retry logic", "health check", "rate limiter", "CSV export", "webhook signature", "audit trail", "error page"),
    *("connection pool", "password reset", "date picker", "cursor pagination", "image upload", "nightly backup"),
)


def mistyped(chance: random.Random, words: str) -> str:
    word = max(words.split(), key=len)
    at = chance.randrange(1, len(word) - 2)
    return words.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :])


def records(chance: random.Random):
    """Each with its kind, its fields, and the number of the original that it is or that it goes back to."""
    decisions = list(itertools.product(CHOICES, PARTS))
    tasks = chance.sample(list(itertools.product(VERBS, THINGS, PARTS)), 850 - len(decisions))
    reasons = [chance.choice(REASONS) for _ in decisions]
    for at, (need, part) in enumerate(decisions):
        yield "original", at, {"decision": f"Use {CHOICES[need][0]} for {need} in {part}", "reasoning": reasons[at]}
    for at, (verb, thing, part) in enumerate(tasks, len(decisions)):
        yield "original", at, {"description": f"{verb} the {thing} in {part}"}
    chosen = chance.sample(range(len(decisions)), 90)
    for at in chosen[:40]:
        (need, part), tool = decisions[at], CHOICES[decisions[at][0]][0]
        forms = (
            f"We use {tool} for {need} in {part}.",
            f"{part}: {need} with {tool}",
            f"Chose {tool} for {part} {need}",
        )
        forms += (
            mistyped(chance, f"Use {tool} for {need} in {part}"),
            f"In the {part} service, {need} is done by {tool}",
        )
        yield "duplicate", at, {"decision": chance.choice(forms), "reasoning": chance.choice((reasons[at], "Agreed"))}
    for at in chosen[40:]:
        (need, part), (old, new) = decisions[at], CHOICES[decisions[at][0]]
        forms = (
            f"Switch from {old} to {new} in {part}",
            f"Use {new} for {need} in {part}",
            f"Stop using {old} in {part}",
        )
        forms += (f"Replace {old} with {new} for {need} in {part}", f"{part} now does {need} with {new}, not {old}")
        yield "contradiction", at, {"decision": chance.choice(forms), "reasoning": "It kept causing trouble"}
    for at in chance.sample(range(len(tasks)), 60):
        verb, thing, part = tasks[at]
        forms = (
            f"{verb} {part} {thing}".lower(),
            f"{VERBS[verb]} the {thing} of {part}",
            f"TODO: {part}: {verb} {thing}",
        )
        forms += (mistyped(chance, f"{verb} the {thing} in {part}"), f"{verb} the {thing} in {part} this sprint")
        yield "duplicate", len(decisions) + at, {"description": chance.choice(forms)}


def main(seed: int) -> None:
    memory, planted = Memory(), {}
    scratch.command("config", "set", "autoBackup", "false")
    for role, origin, fields in records(random.Random(seed)):
        planted[memory.add_record("decision" if "decision" in fields else "task", fields)["id"]] = role, origin
    started = time.perf_counter()
    findings = [[item["where"] for item in load["evidence"]] for load in json.loads(scratch.command("tidy", "--json"))]
    right = [keys for keys in findings if len({planted[key][1] for key in keys}) == 1]
    print(f"{len(planted)} records in {time.perf_counter() - started:.1f} s")
    print(f"wrong: {len(findings) - len(right)} of {len(findings)} findings")
    for role in ("duplicate", "contradiction"):
        keys = {key for key, (what, _) in planted.items() if what == role}
        print(f"{role}: {len(keys & {key for group in right for key in group})} of {len(keys)} found")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place:
        scratch.enter(Path(place))
        main(int(sys.argv[1]) if sys.argv[1:] else 1)
