"""Random work on three machines, with bundles exchanged in random order."""

import random

from support.machine import Machine, write


def _work(machine, chance, uses):
    word, name = f"w{chance.randrange(6)}", chance.choice(["alpha", "beta"])
    move = chance.choice(
        ["use"] * 4
        + ["correct", "propose", "trust", "user", "reword", "task", "edit", "delete", "topic", "fact"]
        + ["rule", "level", "no rule", "review", "note", "share", "share", "team level"]
    )
    if move in ("use", "correct"):
        uses[name] += machine.run("skill", move, name).code == 0
    elif move == "propose":
        machine.propose(name, body=word)
        machine.run(
            "skill", "trust", name, "--to", "verified", *["--candidate"] * bool(machine.skill(name)["candidate"])
        )
    elif move == "trust":
        machine.run("skill", "trust", name, "--to", chance.choice(["verified", "trusted", "autonomous"]))
    elif move == "user":
        machine.ok("user", "add", word)
    elif move == "reword":
        lines = machine.json("user", "show")["text"].splitlines()
        write(machine.store / "USER.md", "".join(f"{line}\n" for line in [f"- first {word}", *lines[1:]]))
    elif move == "task":
        machine.ok("task", "add", word)
    elif move == "topic":
        machine.topic(name, word, f"title\n{word}\n", "--global")
    elif move == "fact":
        machine.ok("knowledge", "add", name, word)
    elif move == "rule":
        machine.run("rule", "add", name, f"Never {word}", "--command", word, "--global")
    elif move == "level":
        machine.run("rule", "edit", name, "--level", chance.choice(["remind", "ask", "block"]))
    elif move == "no rule":
        machine.run("rule", "delete", name)
    elif move == "note":
        machine.ok("note", f"The {name} service is called {word}")
    elif move == "share":
        machine.run("rule", "add", f"team-{name}", f"Never {word}", "--command", word)
        assert "unexpected" not in machine.run("share", f"team-{name}", "--force").err
    elif move == "team level":
        machine.run("rule", "level", f"team-{name}", chance.choice(["remind", "ask", "block"]))
    elif move == "review":
        for ending in ("", " now"):
            machine.ok("task", "add", f"Move the {word} billing export to the nightly queue{ending}")
        machine.ok("tidy")
        machine.run("review", chance.choice(["accept", "dismiss"]), "--all")
    elif tasks := machine.json("task", "list"):
        key = chance.choice(sorted(tasks, key=lambda task: task["description"]))["id"]
        machine.ok("task", move, key, *["--assignee", word] * (move == "edit"))


def run(folder, seed, steps):
    """What went wrong, which should be nothing."""
    chance, uses = random.Random(seed), {"alpha": 0, "beta": 0}
    machines = [Machine(folder / name) for name in "abc"]
    for machine in machines:
        write(machine.cwd / ".git/HEAD", "ref: refs/heads/main\n")
        write(machine.cwd / ".git/config", '[remote "origin"]\nurl = https://example.com/app\n')
        for part in ("objects", "refs"):
            (machine.cwd / ".git" / part).mkdir()
        machine.env["CLAUDE_MEMORY_CONFIG"] = str(write(folder / "settings.json", {"autoBackup": False}))
    machines[0].propose("alpha", "verified")
    posted = []
    for step in range(steps):
        machine = chance.choice(machines)
        roll = chance.random()
        if roll < 0.15:
            posted.append(folder / f"{step}.bundle")
            machine.ok("export", posted[-1])
        elif roll < 0.35 and posted:
            machine.ok("import", chance.choice(posted), "--yes")
        else:
            _work(machine, chance, uses)
    first, second, hub = chance.sample(machines, 3)
    for sender, receiver in ((first, hub), (second, hub), (hub, first), (hub, second)):
        sender.send_to(receiver)
    problems = []
    if len({machine.tree() for machine in machines}) > 1:
        problems.append("the trees differ")
    problems += [rule["problem"] for rule in first.json("rule", "list") if rule["problem"]]
    for name in (row["name"] for row in hub.json("skill", "list")):
        counted = sum(version["uses"] for version in first.json("skill", "versions", name))
        if counted != uses[name]:
            problems.append(f"{name} has {counted} uses, not {uses[name]}")
        tiers = [path.parent.name for path in second.store.glob(f"skills/*/{name}")]
        if not tiers or len(set(tiers) - {".proposed"}) > 1:
            problems.append(f"{name} is in {tiers}")
    return problems
