"""Showing a suggestion with its evidence, and accepting it, wherever the inbox appears."""

import os
from functools import partial

from compounded.cli import terminal
from compounded.cli.app import App
from compounded.hooks import hosts
from compounded.hooks.learning import belongings
from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.model.rule import trigger
from compounded.store.model.suggestion import Suggestion
from compounded.store.service import accepting, rewording

_HOW = {
    "typed": "You said",
    "rejection": "At a rejected call you said",
    "queued": "In mid-turn you said",
    "file": "You wrote",
}


def _caught(replay: files.Json) -> list[str]:
    if not replay.get("sessions"):
        return ["There are no past sessions to try it on."]
    fires = replay.get("fires")
    often = f"have fired {text.count(fires, 'time')}" if fires else "never have fired"
    past = f"In {text.count(replay['sessions'], 'past session')} it would {often}{':' if fires else '.'}"
    return [past, *(f"  {example}" for example in replay.get("examples", []))]


def card(one: Suggestion) -> terminal.Lines:
    scope = "all projects" if one.everywhere else os.path.basename(one.folder)
    lines = []
    for item in one.evidence[-3:] if one.evidence[0]["via"] in _HOW else one.evidence:
        where = item["where"][:16] if item["where"].startswith("session ") else item["where"]
        place = ", ".join(filter(None, [where, item["time"][:10]]))
        words = f"{_HOW[item['via']]} “{item['text']}”" if item["via"] in _HOW else item["text"]
        lines.append(words + f" ({place})" * bool(place))
    if len(one.evidence) > 1 and one.evidence[0]["via"] in _HOW:
        places = len({item["where"] for item in one.evidence})
        lines.append(f"That is {len(one.evidence)} times, in {text.count(places, 'place')}.")
    try:
        if rule := rewording.rule_of(one):
            lines += [f"Level {rule.level}, {trigger(rule)}.", *(_caught(one.replay) if one.replay else [])]
    except Refusal as refusal:
        lines.append(refusal.cause)
    label = ", ".join(filter(None, [one.kind, scope]))
    return [terminal.heading(f"{one.id}  {one.summary}  [{label}]"), *(f"  {line}" for line in lines)]


def accept(app: App, one: Suggestion, sitting: str) -> None:
    more: accepting.Actions = {"bring in": partial(belongings.bring_in, hosts.get()), "learn": belongings.learn_later}
    app.write(accepting.accept, one, sitting, more)
