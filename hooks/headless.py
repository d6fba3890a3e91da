"""Tool-less model calls through the person's own Claude Code, with a daily cap, a back-off and a tally."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from compounded import schemas
from compounded.store.base import clock, files, secrets, system, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.repo import config
from compounded.store.repo.store import Store

_BARE = ("--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence")
_PARENT_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION")
_STATUS = {"401": "the login was refused", "429": "rate limited", "529": "the API is overloaded"}
_SUBTYPES = {
    "error_max_turns": "the model ran out of turns",
    "error_max_structured_output_retries": "the reply did not fit the schema",
}
_FIRST_PAUSE, _LONGEST_PAUSE = 300, clock.DAY
PURPOSES = {"verifier": "verdict", "judge": "outcome", "selector": "selection"}


class CallFailed(Refusal):
    def __init__(self, cause: str, tally: str = "failed") -> None:
        super().__init__(cause, "check that `claude -p hello` works, then try again.")
        self.tally = tally


def usage(store: Store) -> Json:
    return files.load(store.local("model.json"))


@contextmanager
def editing(store: Store, purpose: str) -> Iterator[Json]:
    lock = system.lock(store.local("model.lock"), 10)
    try:
        state = usage(store)
        yield state.setdefault(purpose, {})
        store.save_local(store.local("model.json"), state)
    finally:
        if lock is not None:
            os.close(lock)


def read_reply(schema: str, output: str) -> tuple[Json | CallFailed, Json]:
    """The structured answer or what went wrong, and the token counts. The exit code and subtype can mislead."""
    try:
        reply = json.loads(output)
    except ValueError:
        reply = None
    if not isinstance(reply, dict):
        return CallFailed("the client gave no JSON reply"), {}
    tokens = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    if status := reply.get("api_error_status"):
        return CallFailed(f"HTTP {status}: {_STATUS.get(str(status), 'the API refused the request')}"), tokens
    if reply.get("is_error"):
        return CallFailed(_SUBTYPES.get(str(reply.get("subtype"))) or text.one_line(reply.get("result"), 120)), tokens
    if "structured_output" not in reply:
        return CallFailed("the model answered in prose, with no structured output"), tokens
    problem = schemas.problem(schema, reply["structured_output"])
    answer = CallFailed(f"the reply did not fit the schema: {problem}") if problem else reply["structured_output"]
    return answer, tokens


def _call(store: Store, schema: str, instructions: str, prompt: str, abandoned: Callable[[], bool]) -> str:
    settings, client = config.load(store), system.which("claude")
    if not client:
        raise CallFailed("the claude client is not on the PATH")
    shape = {key: value for key, value in schemas.load(schema).items() if key != "$schema"}
    command = [client, "-p", *_BARE, "--model", settings.skills_verifier_model, "--system-prompt", instructions]
    command += ["--max-turns", "8", "--output-format", "json", "--json-schema", json.dumps(shape)]
    environment = {key: value for key, value in os.environ.items() if key not in _PARENT_SESSION}
    deadline, message = time.monotonic() + settings.skills_model_timeout, text.encode(secrets.redact(prompt))
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink:
        source.write(message)
        source.seek(0)
        process = subprocess.Popen(
            command,
            stdin=source,
            stdout=sink,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={**environment, "CLAUDE_CODE_MAX_RETRIES": "1"},
        )
        while process.poll() is None:
            if time.monotonic() > deadline or abandoned():
                process.kill()
                process.wait()
                late = time.monotonic() > deadline
                raise CallFailed("the call timed out", "timed_out") if late else CallFailed("cancelled", "cancelled")
            time.sleep(0.05)
        sink.seek(0)
        return sink.read().decode(errors="replace")


def _admit(store: Store, purpose: str, on_demand: bool) -> None:
    cap = config.load(store).skills_daily_cap * (10 if purpose == "selector" else 1)
    with editing(store, purpose) as tally:
        today = tally.get("today", 0) if tally.get("day") == clock.now()[:10] else 0
        if not on_demand and today >= cap:
            raise CallFailed(f"the daily cap of {cap} calls is reached")
        if not on_demand and time.time() < tally.get("retry_at", 0):
            raise CallFailed(f"backing off until {clock.iso(tally['retry_at'])[:16]}Z: {tally['last_error']}")
        running = [process for process in tally.get("running", []) if system.is_running(process)]
        tally.update(
            day=clock.now()[:10], today=today + 1, run=tally.get("run", 0) + 1, running=[*running, os.getpid()]
        )


def ask(
    store: Store,
    purpose: str,
    instructions: str,
    prompt: str,
    on_demand: bool = False,
    abandoned: Callable[[], bool] = bool,
) -> Json:
    _admit(store, purpose, on_demand)
    started = time.monotonic()
    try:
        answer, tokens = read_reply(PURPOSES[purpose], _call(store, PURPOSES[purpose], instructions, prompt, abandoned))
    except CallFailed as failure:
        answer, tokens = failure, {}
    counts = {key: tokens.get(key) or 0 for key in ("input_tokens", "output_tokens")}
    counts["input_tokens"] += sum(tokens.get(f"cache_{part}_input_tokens") or 0 for part in ("creation", "read"))
    with editing(store, purpose) as tally:
        tally.update({key: tally.get(key, 0) + number for key, number in counts.items()})
        tally["running"] = [process for process in tally.get("running", []) if process != os.getpid()]
        tally["last_duration"] = round(time.monotonic() - started, 2)
        if not isinstance(answer, CallFailed):
            tally.update(pause=0, retry_at=0, last_error=None)
        else:
            tally[answer.tally] = tally.get(answer.tally, 0) + 1
            if answer.tally != "cancelled":
                pause = min(2 * tally.get("pause", 0) or _FIRST_PAUSE, _LONGEST_PAUSE)
                tally.update(pause=pause, retry_at=time.time() + pause, last_error=answer.cause)
    if config.load(store).privacy_log_token_usage:
        store.log("tokens", purpose=purpose, **counts)
    if isinstance(answer, CallFailed):
        raise answer
    return answer


def diagnostics(store: Store) -> Json:
    report = {}
    for purpose in PURPOSES:
        tally = usage(store).get(purpose, {})
        counters = ("run", "failed", "timed_out", "cancelled", "input_tokens", "output_tokens")
        report[purpose] = {
            **{key: tally.get(key, 0) for key in counters},
            "in_flight": sum(map(system.is_running, tally.get("running", []))),
            "last_duration": tally.get("last_duration"),
            "last_error": tally.get("last_error"),
            "retry_at": clock.iso(tally["retry_at"]) if tally.get("retry_at") else None,
        }
    return report
