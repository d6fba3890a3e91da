"""Living through a project's real sessions in order, with a yes to every suggestion.

    python benchmarks/months.py SESSIONS OUT

SESSIONS is a folder with `transcripts.tar.gz`, and with labels: `repeats.jsonl` for what recurs, or `turns.jsonl` for
lessons. Each session goes through the real hooks, and is learned from as after its end. `stand_in.py` says how the
model's answers are given. The recorded agent cannot react, so it repeats what is held.

A group of labels counts as offered when a suggestion cites one of its messages or failed calls. Whether a suggestion
is wanted, a remedy right, advice relevant or a hold justified takes a reviewer, for whom OUT/review.json has them all.
"""

import json
import re
import statistics
import sys
import tarfile
import tempfile
from pathlib import Path

import scratch
import stand_in

from support.machine import Machine, wait_for_background, write

_TIME = r'"timestamp": ?"([^"]*)"'
_CHECKOUT = r'/home/user/project|/home/user/[\w/.-]*?(?:cli|stanza-manager|cmd-output)(?:/cli)?(?=[/"\\ ])'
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

    def __init__(self, me: Machine, name: str, transcript: Path) -> None:
        self.transcript = transcript
        self.me, self.name, self.given, self.holds = me, name, "", []
        self.given_before = {}  # For each message: the instructions that the agent had by then.
        self.given_with = {}  # And once that message had been sent.
        self.prompt, self.prompts = "", []
        self._send("SessionStart", source="startup")

    def _send(self, event: str, **fields) -> bool:
        """Returns whether it was held."""
        reply = self.me.hook(event, self.name, transcript_path=str(self.transcript), **fields)
        output = reply.get("hookSpecificOutput", {})
        reason = reply.get("reason") or output.get("permissionDecisionReason", "")
        is_held = "that the person set" in reason
        self.given += "".join(re.findall(_INSTRUCTION, output.get("additionalContext", ""))) + (
            reason if is_held else ""
        )
        self.holds += [{"call": fields.get("tool_input", "stop"), "asked": self.prompt, "reason": reason}] * is_held
        return is_held and output.get("permissionDecision") != "ask"

    def end(self, content: str) -> None:
        write(self.transcript, content)
        self._send("SessionEnd", reason="other")
        wait_for_background(self.me.home, 3600)

    def _stop(self) -> None:
        if self._send("Stop", stop_hook_active=False):
            self._send("Stop", stop_hook_active=True)

    def _call(self, block: dict, failed: set[str]) -> None:
        call = {"tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"]}
        if self._send("PreToolUse", **call):
            holds = self.holds[:]
            self._send("PreToolUse", **{**call, "tool_use_id": f"{block['id']}-again"})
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
                self.given_before[said["time"]] = self.given
                if said["via"] != "rejection":
                    self.prompt = said["text"][:300]
                    self.prompts.append(self.prompt)
                    self._send("UserPromptSubmit", prompt=said["text"])
                self.given_with[said["time"]] = self.given
            for block in row["message"]["content"] if row.get("type") == "assistant" else ():
                if block.get("type") == "tool_use":
                    has_worked = True
                    self._call(block, failed)
        self._stop()


def _memory(me: Machine) -> dict[str, str]:
    rules = {f"rule {row['name']}": row["text"] for row in me.json("rule", "list")}
    notes = {f"note {row['name']}": row["description"] for row in me.json("note", "list")}
    lines = [line[2:] for line in me.ok("user", "show").splitlines() if line.startswith("- ")]
    return {**rules, **notes, **{f"preference {line}": line for line in lines}}


def _rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def _groups(data: Path, messages: dict[str, list[dict]]) -> list[dict]:
    """What recurs, each with its `times`. The lessons of the older labels are grouped by their topics."""
    times = {_key(name, said["text"]): said["time"] for name, own in messages.items() for said in own}
    topics = {}
    for turn in (turn for turn in _rows(data / "turns.jsonl") if turn["lesson"] != "none"):
        key = _key(turn["id"].partition(":")[0], turn["text"])
        topic = topics.setdefault(
            turn["topic"], {"id": turn["topic"], "kind": "lesson", "what": turn["rule"], "times": []}
        )
        topic["times"] += [{"session": key[0], "time": times[key]}] if key in times else []
    return [*_rows(data / "repeats.jsonl"), *topics.values()]


def _as_recorded(me: Machine, data: Path) -> None:
    """The project's files by their names, and those lines of its instructions that the labels give."""
    for path in (data / "paths.txt").read_text().splitlines() if (data / "paths.txt").exists() else ():
        write(me.cwd / path, "")
    for row in sorted(_rows(data / "instructions.jsonl"), key=lambda row: row["line"]):
        lines = (me.cwd / row["path"]).read_text().splitlines() if (me.cwd / row["path"]).exists() else []
        write(me.cwd / row["path"], "\n".join([*lines, *[""] * (row["line"] - 1 - len(lines)), row["text"], ""]))
    me.git("add", "--all", "--force")
    me.git("commit", "--allow-empty", "-m", "The project")


def _accept_all(me: Machine, groups: list[dict], number: int, shift) -> list[dict]:
    accepted = []
    for suggestion in me.json("review", "list"):
        if suggestion["action"] in ("keep history", "keep sessions", "learn", "bring in"):
            me.ok("review", "dismiss", suggestion["id"])
            continue
        before, cited = _memory(me), {item["time"][:19] for item in suggestion["evidence"]}
        me.run("review", "accept", suggestion["id"])
        made = {item for item, text in _memory(me).items() if before.get(item) != text}
        hits = {
            group["id"]: sum(
                shift(time)[:19] in cited for told in group["times"] for time in told.get("steps", [told["time"]])
            )
            for group in groups
            if (group["kind"] == "mistake") == (suggestion["kind"] == "mistake")
        }
        real = [group for group in groups if group["kind"] != "none" and hits.get(group["id"])]
        # One turn can be in several groups, so a `none` group counts only where no other is cited as often.
        best = max([hits[group["id"]] for group in real], default=0)
        own = [group for group in real if 2 * hits[group["id"]] > best]
        own = own or [group for group in groups if 2 * hits.get(group["id"], 0) > len(cited)]
        for group in own:
            group.setdefault("offered", number)
            group.setdefault("made", set()).update(made)
        accepted.append({**suggestion, "after": number, "groups": [group["id"] for group in own]})
    return accepted


def _report(groups: list[dict], order: list[str]) -> None:
    for kinds in (("habit", "routine"), ("context",), ("mistake",), ("none",), ("lesson",)):
        results = {}
        for group in (group for group in groups if group["kind"] in kinds):
            sessions = sorted({order.index(told["session"]) for told in group["times"]})
            if kinds[0] in ("none", "lesson"):
                results[group["id"]] = "offered" in group
            elif len(sessions) >= 5:
                results[group["id"]] = group.get("offered", 1e9) <= sessions[2] + (10 if kinds[0] == "habit" else 1e6)
        if results:
            print(f"{' and '.join(kinds)}: {sum(results.values())} of {len(results)} offered. {results}")


def live(me: Machine, data: Path, out: Path) -> None:
    contents, past = sessions_in(data, me.cwd), me.config / "projects" / re.sub(r"[\W_]", "-", str(me.cwd))
    messages = {name: me.json("debug", "turns", write(me.home / "now.jsonl", contents[name])) for name in contents}
    groups, suggestions, played, repeats = _groups(data, messages), [], [], []
    _as_recorded(me, data)

    def shift(time: str) -> str:
        """Every session comes after the rules that are made as it is replayed."""
        return f"{int(time[:4]) + 40}{time[4:]}"

    for number, (name, content) in enumerate(contents.items()):
        memory, session = _memory(me), Session(me, name, past / f"{name}.jsonl")
        session.play(content, messages[name])
        for group in (group for group in groups if group.get("made") and group["kind"] not in ("none", "mistake")):
            texts = [memory[key][:80] for key in group["made"] if key in memory]
            times = [
                told["time"]
                for told in group["times"]
                if told["session"] == name and told["time"] in session.given_before
            ]
            repeats += [
                [any(text in had[time] for text in texts) for had in (session.given_before, session.given_with)]
                for time in times
                if texts
            ]
        session.end(re.sub(_TIME, lambda found: f'"timestamp":"{shift(found[1])}"', content))
        suggestions += _accept_all(me, groups, number, shift)
        played.append(session)
    late, calls = played[-len(played) // 4 :], me.json("status", "--debug")["debug"]
    review = {
        "suggestions": suggestions,
        "held": [hold for session in played for hold in session.holds],
        "advice": [{"prompts": session.prompts, "given": session.given} for session in late],
    }
    write(out / "review.json", json.dumps(review, indent=1, ensure_ascii=False))
    me.ok("dashboard", out / "dashboard.html", "--force")
    _report(groups, list(contents))
    print(f"Suggestions a session: {len(suggestions) / len(played):.2f}")
    made = sum(calls[purpose]["run"] for purpose in ("lessons", "filing", "routine"))
    print(f"Model calls a session: {made / len(played):.2f}")
    print(f"Tokens of advice, median of the last quarter: {statistics.median(len(s.given) / 4 for s in late):.0f}")
    before, along = (sum(repeat[side] for repeat in repeats) for side in (0, 1))
    print(f"Repeats of an accepted lesson: {len(repeats)}. Delivered first: {before}, or with that message: {along}")
    print(f"Calls and stops held: {len(review['held'])}")


if __name__ == "__main__":
    data, out = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place:
        scratch.enter(Path(place, "nobody"))
        me = Machine(Path(place, "benchmark/me"))
        me.repository()
        for key in ("autoBackup", "skills.verifier", "skills.nudge", "recall.semantic"):
            me.ok("config", "set", key, "false")
        me.ok("config", "set", "skills.daily_cap", "1000")
        me.ok("install")
        stand_in.install(me, out, waits=True)
        try:
            live(me, data, out)
        finally:
            write(out / "finished", "")
