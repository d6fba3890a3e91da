"""All that can be learned without a model: the words typed at a rejected call, with a guess at a trigger."""

from compounded.store.base.files import Json
from compounded.store.lessons import filing, inbox, requests, triggers
from compounded.store.lessons.kinds import notes, rules
from compounded.store.lessons.suggestion import Suggestion
from compounded.store.model import shell
from compounded.store.model.messages import ToolCall, UserMessage
from compounded.store.service.workspace import Reader


def _guessed_trigger(call: ToolCall) -> Json:
    if call.action == "edit":
        return {"edit": [f"**/{call.subject.rpartition('/')[2]}"]}
    if call.action != "shell":
        return {"tool": [call.tool]}
    words = next((run.words for run in reversed(shell.read(call.subject).commands) if run.words[:1] == ["git"]), None)
    words = words or next((run.words for run in shell.read(call.subject).commands if run.words[:1] != ["cd"]), [])
    return {"command": [" ".join([*words[:1], *[word for word in words[1:2] if word.isalpha()]])]}


def offer(reader: Reader, said: UserMessage, where: str) -> Suggestion | None:
    """A guess must not hold the agent back, so it is offered as advice."""
    evidence, call = filing.evidence_in(said, "", where), said.calls[0] if said.calls else None
    note: notes.NewNote = {"name": filing.slug(evidence["text"]), "text": evidence["text"]}
    summary = f"{evidence['text']} (at {requests.described(call)})" if call else evidence["text"]
    home = reader.checkout().home
    if call and triggers.rule_with(guess := _guessed_trigger(call)):
        change: rules.NewRule = {"name": note["name"], "text": note["text"], "trigger": triggers.advice(guess)}
        return inbox.offer(reader, rules.ADD_RULE.draft("rejection", summary, change, [evidence], folder=home))
    return inbox.offer(reader, notes.WRITE_NOTE.draft("rejection", summary, note, [evidence], folder=home))
