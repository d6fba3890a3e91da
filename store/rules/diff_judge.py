"""Having a model read a turn's changes for the rules that no pattern can check."""

import os

from ..agents import calls
from ..agents.protocol import Agent
from ..core import text
from ..core.files import Json
from ..sessions import conversation
from ..sessions.transcripts import OF_TOOLS
from ..workspace import Reader, Writer
from . import checking, deciding, enforcing, judging

_CALLS_FOR_A_CHECK = 10


def _asking(reader: Reader, host: Agent, on_demand: bool) -> judging.Ask:
    about = reader.checkout().home
    return lambda instructions, prompt: calls.ask(reader, host, "diffs", instructions, prompt, on_demand, about=about)


def for_check(reader: Reader, host: Agent) -> checking.Judge:
    ask = _asking(reader, host, on_demand=True)
    return lambda rules, changed, top: judging.judge(reader, rules, changed, top, ask, _CALLS_FOR_A_CHECK)


def begin(writer: Writer, host: Agent, job: Json) -> None:
    rules = [rule for rule in enforcing.in_force(writer, job["began"], "") if rule.judge]
    judging.begin_turn(writer, rules, job["turn"])


def _edited(reader: Reader, host: Agent) -> list[str]:
    transcript = conversation.state_of(reader).get("transcript", "")
    entries = host.log.entries(transcript, None, OF_TOOLS) if transcript else ()
    edits = ((entry.folder, entry.call.subject) for entry in entries if entry.call and entry.call.action == "edit")
    return sorted({os.path.join(folder or reader.caller.folder, path) for folder, path in edits})


def of_turn(writer: Writer, host: Agent, began: str, turn: float) -> list[str]:
    """The verified findings on a turn, in words. One call covers all the rules."""
    state = conversation.state_of(writer).get("rules", {})
    rules = [
        rule for rule in enforcing.in_force(writer, began, "") if rule.judge and not deciding.is_lifted(rule, state)
    ]
    try:
        changed, top = judging.changes_of_turn(writer, rules, turn, lambda: _edited(writer, host))
        findings = judging.judge(writer, rules, changed, top, _asking(writer, host, False), 1)
    except calls.CallFailed as failure:
        with conversation.editing_state(writer) as session:
            if not session.get("told_unjudged"):
                names = text.some([rule.name for rule in rules], 3)
                writer.tell(f"The agent's changes were not judged for {names}: {failure.cause}.")
            session["told_unjudged"] = True
        return []
    for rule in rules:
        if own := [finding for finding in findings if finding.rule == rule.name]:
            enforcing.note_caught(writer, [rule], f"{own[0].file}:{own[0].line}")
            with conversation.editing_state(writer) as session:
                session["rules"] = deciding.counted(session.get("rules", {}), [rule.path], "fired")
    return [f"- {finding.file}:{finding.line} breaks {finding.rule}: {finding.text}" for finding in findings[:10]]


def run(writer: Writer, host: Agent, job: Json) -> None:
    """In a host that cannot be woken, the findings wait for the next prompt."""
    if findings := of_turn(writer, host, job["began"], job["turn"]):
        with conversation.editing_state(writer) as session:
            session["findings"] = findings
