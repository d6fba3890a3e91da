"""All that can be learned without a model: the words typed at a rejected call, with a guess at a trigger."""

from ..agents.messages import ToolCall, UserMessage
from ..core.files import Json
from ..rules import shell
from ..workspace import Reader
from . import filing, inbox, requests, triggers
from .kinds import notes, rules
from .suggestion import Suggestion
from .triggers import Replay, Trigger


def _guessed_trigger(call: ToolCall) -> Json:
    if call.action == "edit":
        return {"edit": [f"**/{call.subject.rpartition('/')[2]}"]}
    if call.action != "shell":
        return {"tool": [call.tool]}
    words = next((run.words for run in reversed(shell.read(call.subject).commands) if run.words[:1] == ["git"]), None)
    words = words or next((run.words for run in shell.read(call.subject).commands if run.words[:1] != ["cd"]), [])
    return {"command": [" ".join([*words[:1], *[word for word in words[1:2] if word.isalpha()]])]}


def _trigger(replay: Replay, guess: Json) -> Trigger:
    """Advice on a command comes after it has run, so a rejected command is held, if replay finds that quiet.

    That one edit or tool call was rejected says too little of the next.
    """
    if "command" in guess:
        return triggers.choose(replay, {"check": guess}, {}, is_repeat=False)
    return Trigger(triggers.advice(guess))


def offer(reader: Reader, replay: Replay, said: UserMessage, where: str) -> Suggestion | None:
    """Put the words in the inbox: as a rule on the rejected call, or as a note where there is none."""
    evidence, call = filing.evidence_in(said, "", where), said.calls[0] if said.calls else None
    note: notes.NewNote = {"name": filing.slug(evidence["text"]), "text": evidence["text"]}
    summary = f"{evidence['text']} (at {requests.described(call)})" if call else evidence["text"]
    home = reader.checkout().home
    if call and triggers.rule_with(guess := _guessed_trigger(call)):
        trigger = _trigger(replay, guess)
        change: rules.NewRule = {"name": note["name"], "text": note["text"], "trigger": trigger.fields}
        draft = rules.ADD_RULE.draft("rejection", summary, change, [evidence], folder=home)
        return inbox.offer(reader, draft._replace(replay=trigger.replay))
    return inbox.offer(reader, notes.WRITE_NOTE.draft("rejection", summary, note, [evidence], folder=home))
