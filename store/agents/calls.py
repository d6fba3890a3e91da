"""Tool-less model calls through the person's own agent, with a daily cap, a back-off and a tally."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, cast

from compounded import schemas

from ..core import clock, local_state, secrets, system
from ..core.errors import Refusal
from ..core.files import Json
from ..core.local_state import CallTally
from ..sessions import conversation
from ..workspace import Reader
from . import client_process
from .protocol import (
    MISFIT,
    NO_ANSWER,
    OUT_OF_TURNS,
    PROSE,
    Agent,
    ModelReply,
    ModelRequest,
    NotSent,
)

_FIRST_PAUSE, _LONGEST_PAUSE = 300, clock.DAY
_STAND_INS = {"@": "\uff20", "$": "\uff04"}  # Their full-width forms, which a model reads and no client acts on.
PURPOSES = {
    "verifier": "verdict",
    "judge": "outcome",
    "reviser": "revision",
    "selector": "selection",
    "lessons": "lessons",
    "filing": "filing",
    "routine": "routine",
    "diffs": "findings",
    "tidy": "relations",
}


class CallFailed(Refusal):
    def __init__(
        self, cause: str, tally: Literal["failed", "timed_out", "cancelled"] = "failed", hint: str = ""
    ) -> None:
        super().__init__(cause, hint or "check that the agent itself can reach its model, then try again.")
        self.tally = tally


class NotNow(CallFailed):
    """No call was made, because of the daily cap or the pause after a failure."""


class Withheld(CallFailed):
    """No call was made, since it would have gone to another account or endpoint. That costs nothing."""


class Misfit(CallFailed):
    """The model answered, but not in the shape that was asked for."""


def usage(reader: Reader) -> dict[str, CallTally]:
    return local_state.CALL_TALLIES.load(reader)


@contextmanager
def editing(reader: Reader, purpose: str) -> Iterator[CallTally]:
    with local_state.lock(reader, "model", 10):
        tallies = usage(reader)
        yield tallies.setdefault(purpose, {})
        local_state.CALL_TALLIES.save(reader, tallies)


def _restored(answer: object, stand_ins: dict[str, str]) -> object:
    """The model's answer, with the real signs wherever it has quoted their stand-ins."""
    if not stand_ins:
        return answer
    signs = str.maketrans({stand_in: sign for sign, stand_in in stand_ins.items()})
    return json.loads(json.dumps(answer, ensure_ascii=False).translate(signs))


def _check_login(reader: Reader, host: Agent, transcript: str) -> None:
    """Refuse unless a call from here has the log-in that the conversation had. Without a transcript, it is our own."""
    session = reader.caller.session
    if transcript and transcript != conversation.state_of(reader).get("transcript"):
        session = host.log.origin(transcript).session
    is_own = session == reader.caller.session
    with reader.acting_as(reader.caller._replace(session=session)):
        login = conversation.login_of(reader)
    if hidden := login.get("hidden"):
        raise NotSent(
            f"the session's log-in comes from {', '.join(hidden)}, which its hooks do not get",
            "`compounded learn --force` sends it through the log-in that is set up where you run it.",
        )
    if not is_own and "account" in login and login["account"] != host.account():
        raise NotSent(
            "that session had another log-in, endpoint or region than the one set up here",
            "run `compounded learn` with that log-in, or with --force to use this one.",
        )


def provider_for(reader: Reader, host: Agent, transcript: str = "") -> str | None:
    """Where a call about a session goes, by default about our own. None if its words may not be sent from here.

    Only sessions with the same provider may share a call.
    """
    transcript = transcript or conversation.state_of(reader).get("transcript", "")
    with tempfile.TemporaryDirectory(prefix="compounded-", ignore_cleanup_errors=True) as scratch:
        try:
            if not reader.caller.any_login:
                _check_login(reader, host, transcript)
            request = ModelRequest(reader.settings.skills_verifier_model, "", {}, reader.checkout().home, transcript)
            return host.model.launch(reader, request, scratch).provider
        except Refusal:
            return None


def _call(reader: Reader, host: Agent, request: ModelRequest, prompt: str, abandoned: Callable[[], bool]) -> ModelReply:
    with tempfile.TemporaryDirectory(prefix="compounded-", ignore_cleanup_errors=True) as scratch:
        try:
            if not reader.caller.any_login:
                _check_login(reader, host, request.transcript)
            launch = host.model.launch(reader, request, scratch)
            stand_ins = {sign: _STAND_INS[sign] for sign in launch.attaching_signs if sign in prompt}
            safe = secrets.redact(prompt).translate(str.maketrans(stand_ins))
            output = client_process.run(launch, safe, scratch, reader.settings.skills_model_timeout, abandoned)
        except client_process.Stopped as stopped:
            if stopped.timed_out:
                raise CallFailed("the call timed out", "timed_out") from None
            raise CallFailed("cancelled", "cancelled") from None
        except OSError as error:
            raise CallFailed(f"{host.title} could not be started: {error.strerror}") from error
    reply = host.model.read_reply(output.printed)
    if reply.failure == NO_ANSWER and output.complaint:
        return reply._replace(failure=f"{host.title} said: {secrets.redact(output.complaint)}")
    return reply._replace(answer=_restored(reply.answer, stand_ins))


def failure_of(reply: ModelReply, schema: str) -> CallFailed | None:
    from compounded.schemas import outside  # `status` imports this module, and jsonschema takes long to load.

    if reply.failure:
        return (Misfit if reply.failure.startswith((MISFIT, OUT_OF_TURNS, PROSE)) else CallFailed)(reply.failure)
    problem = outside.problem(schema, reply.answer)
    return Misfit(f"{MISFIT}: {problem}") if problem else None


def end_pause(reader: Reader, purpose: str) -> None:
    """Let the next call go ahead after a failure, for a caller that goes on with other material."""
    with editing(reader, purpose) as tally:
        tally["retry_at"] = 0


def _admit(reader: Reader, purpose: str, on_demand: bool) -> None:
    cap = reader.settings.skills_daily_cap * (10 if purpose == "selector" else 1)
    with editing(reader, purpose) as tally:
        today = tally.get("today", 0) if tally.get("day") == clock.now()[:10] else 0
        if not on_demand and today >= cap:
            raise NotNow(f"the daily cap of {cap} calls is reached")
        if not on_demand and time.time() < tally.get("retry_at", 0):
            raise NotNow(f"backing off until {clock.iso(tally['retry_at'])[:16]}Z: {tally['last_error']}")
        running = [process for process in tally.get("running", []) if system.is_running(process)]
        today += not on_demand
        tally["day"], tally["today"] = clock.now()[:10], today
        tally["run"], tally["running"] = tally.get("run", 0) + 1, [*running, os.getpid()]


def _tally(
    reader: Reader, purpose: str, reply: ModelReply, failure: CallFailed | None, seconds: float, on_demand: bool
) -> None:
    counts = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    with editing(reader, purpose) as tally:
        tally["input_tokens"] = tally.get("input_tokens", 0) + reply.input_tokens
        tally["output_tokens"] = tally.get("output_tokens", 0) + reply.output_tokens
        tally["running"] = [process for process in tally.get("running", []) if process != os.getpid()]
        tally["last_duration"] = round(seconds, 2)
        if not failure:
            tally.update({"pause": 0, "retry_at": 0, "last_error": None})
        elif isinstance(failure, Withheld):  # Another session's call may be fine, so there is no pause.
            tally.update({"last_error": failure.cause, "run": tally.get("run", 1) - 1})
            tally["today"] = tally.get("today", 1) - (not on_demand)
        else:
            tally[failure.tally] = tally.get(failure.tally, 0) + 1
            if failure.tally != "cancelled":
                pause = min(2 * tally.get("pause", 0) or _FIRST_PAUSE, _LONGEST_PAUSE)
                tally.update({"pause": pause, "retry_at": time.time() + pause, "last_error": failure.cause})
    if reader.settings.privacy_log_token_usage:
        reader.log("tokens", purpose=purpose, **counts)


def ask(
    reader: Reader,
    host: Agent,
    purpose: str,
    instructions: str,
    prompt: str,
    on_demand: bool = False,
    abandoned: Callable[[], bool] = bool,
    about: str = "",
    transcript: str = "",
) -> Json:
    _admit(reader, purpose, on_demand)
    settings, started, reply = reader.settings, time.monotonic(), ModelReply()
    shape = {key: value for key, value in schemas.load(PURPOSES[purpose]).items() if key != "$schema"}
    try:
        transcript = transcript or conversation.state_of(reader).get("transcript", "")
        request = ModelRequest(settings.skills_verifier_model, instructions, shape, about, transcript)
        reply = _call(reader, host, request, prompt, abandoned)
        failure = failure_of(reply, PURPOSES[purpose])
    except NotSent as refusal:
        failure = Withheld(refusal.cause, hint=refusal.hint)
    except Refusal as refusal:
        failure = refusal if isinstance(refusal, CallFailed) else CallFailed(refusal.cause, hint=refusal.hint)
    _tally(reader, purpose, reply, failure, time.monotonic() - started, on_demand)
    if failure:
        raise failure
    return cast(Json, reply.answer)


def diagnostics(reader: Reader) -> Json:
    report = {}
    for purpose in PURPOSES:
        tally = usage(reader).get(purpose, {})
        counters = ("run", "failed", "timed_out", "cancelled", "input_tokens", "output_tokens")
        report[purpose] = {
            **{key: tally.get(key, 0) for key in counters},
            "in_flight": sum(map(system.is_running, tally.get("running", []))),
            "last_duration": tally.get("last_duration"),
            "last_error": tally.get("last_error"),
            "retry_at": clock.iso(tally["retry_at"]) if tally.get("retry_at") else None,
        }
    return report
