"""Living through real sessions in order, with a yes to every suggestion.

    python benchmarks/months.py ask SESSIONS OUT    writes the requests that find lessons, which depend on no answer
    python benchmarks/months.py live SESSIONS OUT   lives through the sessions, and waits for each answer that OUT lacks

SESSIONS is a folder with `transcripts.tar.gz` and `turns.jsonl`. `stand_in.py` says how answers are given. Each session
goes through the real hooks, and is then learned from. The recorded agent cannot react, so it repeats what is held.
The memory that results is left in OUT/memory.json, for a reviewer to look for repeats and opposites, with a bundle
and a dashboard of it.
"""

import json
import re
import statistics
import sys
import tarfile
import tempfile
from datetime import datetime, timezone
from pathlib import Path

import scratch
import stand_in

from support.machine import Machine, write

_TIME = r'"timestamp": "([^"]*)"'
_CHECKOUT = r'/home/user/[\w/.-]*?(?:cli|stanza-manager|cmd-output)(?:/cli)?(?=[/"\\ ])'
_INSTRUCTION = r"(?s)<compounded-(?:rules|advice|user)>.*?</compounded-\w+>"


def sessions_in(data: Path, project: Path) -> dict[str, str]:
    """Each transcript by its session, oldest first, as if all had been in one checkout."""
    with tarfile.open(data / "transcripts.tar.gz") as archive:
        found = {
            Path(member.name).stem: archive.extractfile(member).read().decode() for member in archive if member.isfile()
        }
    ordered = sorted(found, key=lambda name: re.search(_TIME, found[name])[1])
    moved = {name: re.sub(_CHECKOUT, str(project), found[name]) for name in ordered}
    return {name: re.sub(r"/\.worktrees/(?:NAME/)?[\w-]+", "", content) for name, content in moved.items()}


def _key(session: str, words: str) -> tuple[str, str]:
    return session, " ".join(words.split())[:80]


class Session:
    """One recorded session, put through the hooks."""

    def __init__(self, me: Machine, name: str) -> None:
        self.me, self.name, self.given, self.holds = me, name, "", 0
        self.given_before = {}  # For each message: the instructions that the agent had by then.
        self._send("SessionStart", source="startup")

    def _send(self, event: str, **fields) -> bool:
        """Returns whether it was held."""
        reply = self.me.hook(event, self.name, **fields)
        output = reply.get("hookSpecificOutput", {})
        reason = reply.get("reason") or output.get("permissionDecisionReason", "")
        is_held = "that the person set" in reason
        self.given += "".join(re.findall(_INSTRUCTION, output.get("additionalContext", ""))) + (
            reason if is_held else ""
        )
        self.holds += is_held
        return is_held and output.get("permissionDecision") != "ask"

    def _stop(self) -> None:
        if self._send("Stop", stop_hook_active=False):
            self._send("Stop", stop_hook_active=True)

    def _call(self, block: dict, failed: set[str]) -> None:
        call = {"tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"]}
        if self._send("PreToolUse", **call):
            holds = self.holds
            self._send("PreToolUse", **call)
            self.holds = holds
        self._send("PostToolUseFailure" if block["id"] in failed else "PostToolUse", **call)

    def play(self, content: str, messages: list[dict]) -> None:
        rows = [json.loads(line) for line in content.splitlines()]
        blocks = [
            block for row in rows for block in row.get("message", {}).get("content", []) if isinstance(block, dict)
        ]
        failed, waiting, has_worked = (
            {block["tool_use_id"] for block in blocks if block.get("is_error")},
            messages[:],
            False,
        )
        for row in rows:
            while waiting and waiting[0]["time"] <= row.get("timestamp", ""):
                said = waiting.pop(0)
                if has_worked and said["via"] == "typed":
                    self._stop()
                self.given_before[_key(self.name, said["text"])] = self.given
                if said["via"] != "rejection":
                    self._send("UserPromptSubmit", prompt=said["text"])
            for block in row["message"]["content"] if row.get("type") == "assistant" else ():
                if block.get("type") == "tool_use":
                    has_worked = True
                    self._call(block, failed)
        self._stop()
        self._send("SessionEnd", reason="other")


def _memory(me: Machine) -> dict[str, str]:
    rules = {f"rule {row['name']}": row["text"] for row in me.json("rule", "list")}
    notes = {f"note {row['name']}": row["description"] for row in me.json("note", "list")}
    lines = [line[2:] for line in me.ok("user", "show").splitlines() if line.startswith("- ")]
    return {**rules, **notes, **{f"preference {line}": line for line in lines}}


def _found_in(out: Path) -> list[str]:
    """The person's quoted words, for each lesson that the first call was sure of."""
    replies = (json.loads(path.read_text()) for path in out.glob("lessons-*.reply.json"))
    return [lesson.get("quote", "") for reply in replies for lesson in reply["lessons"] if lesson.get("sure") != 1]


def live(me: Machine, data: Path, out: Path, only_asks: bool) -> None:
    turns = [json.loads(line) for line in (data / "turns.jsonl").read_text().splitlines()]
    labelled = {_key(turn["id"].partition(":")[0], turn["text"]): turn for turn in turns if turn["lesson"] != "none"}
    past = me.config / "projects" / re.sub(r"[\W_]", "-", str(me.cwd))
    accepted = {}  # By labelled topic: the names in memory that its lessons have made or changed.
    found, repeats, holds, tokens = set(), [], [], []
    for name, content in sessions_in(data, me.cwd).items():
        messages = me.json("debug", "turns", write(me.home / "now.jsonl", content))
        own = {key: said for said in messages if (key := _key(name, said["text"])) in labelled}
        if not only_asks:
            memory, session = _memory(me), Session(me, name)
            session.play(content, messages)
            holds.append(session.holds)
            tokens.append(len(session.given) / 4)
            for key in (key for key in own if labelled[key]["topic"] in accepted and not labelled[key]["first"]):
                texts = [memory[memory_key] for memory_key in accepted[labelled[key]["topic"]] if memory_key in memory]
                repeats.append((labelled[key], any(text[:80] in session.given_before.get(key, "") for text in texts)))
        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        write(past / f"{name}.jsonl", re.sub(_TIME, f'"timestamp": "{now}"', content))
        while (result := me.run("learn")).code:
            print(f"A call failed, and is tried again. {result.err}", file=sys.stderr)
        for suggestion in me.json("review", "list"):
            before = _memory(me)
            me.run("review", "accept", suggestion["id"])
            made = {item for item, text in _memory(me).items() if before.get(item) != text}
            for key, said in own.items():
                if any(item["text"].rstrip("…") in " ".join(said["text"].split()) for item in suggestion["evidence"]):
                    found.add(key)
                    accepted.setdefault(labelled[key]["topic"], set()).update(made)
        quotes = list(filter(None, _found_in(out)))
        is_known = {key for key in own if labelled[key]["topic"] in accepted}  # A repeat needs no suggestion.
        found |= {key for key in is_known if any(quote in own[key]["text"] for quote in quotes)}
    if only_asks:
        return
    write(out / "memory.json", json.dumps({"memory": _memory(me), "rules": me.json("rule", "list")}, indent=1))
    me.ok("dashboard", out / "dashboard.html", "--force")
    me.ok("export", out / "store.bundle", "--force")
    print(f"Labelled lessons found: {len(found)} of {len(labelled)}")
    print(f"Repeats delivered first, as an instruction: {sum(was for _, was in repeats)} of {len(repeats)}")
    print(*(f"  Missed ({turn['topic']}): {turn['rule']}" for turn, was in repeats if not was), sep="\n")
    print(f"Calls and stops held, a session: {statistics.mean(holds):.2f}")
    print(f"Tokens of advice, median of the last quarter: {statistics.median(tokens[-len(tokens) // 4 :]):.0f}")
    kinds = [item.split()[0] for item in _memory(me)] + ["skill"] * len(me.json("skill", "list"))
    print("Accepted:", {kind: kinds.count(kind) for kind in sorted({*kinds})})


if __name__ == "__main__":
    data, out = (Path(argument).resolve() for argument in sys.argv[2:])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place:
        scratch.enter(Path(place, "nobody"))
        me = Machine(Path(place, "benchmark/me"))
        me.repository()
        for key in ("learn.auto", "autoBackup", "skills.verifier", "skills.nudge"):
            me.ok("config", "set", key, "false")
        me.ok("config", "set", "skills.daily_cap", "0")  # Only `learn` calls a model.
        me.ok("install")
        stand_in.install(me, out, waits=sys.argv[1] == "live")
        live(me, data, out, only_asks=sys.argv[1] == "ask")
