"""The one answer to "where were we?", for a new session's brief and for `handoff`."""

import re

from ..core import clock, kinds, text
from ..core.files import Json
from ..search import queries
from ..workspace import Reader
from . import left_off

_OWN_OUTCOME = r"[\d,]+ commits?, the last: "  # What we write for a session that nobody ended in words.
_FILES_SHOWN, _PART, _SESSIONS_READ = 8, 300, 200


def _in_words(session: Json) -> str:
    recorded = ", ".join(f"{name}: {number}" for name, number in session.get("counts", {}).items())
    commit = session.get("lastCommit") and f"at {session['lastCommit'][:8]}"
    parts = [session["name"], session["outcome"], recorded, commit]
    when = clock.age(session.get("endTime") or session.get("startTime"))
    if len(session["outcome"] or "") > _PART:
        parts.append(f"the rest is in `compounded session show {session['id']}`")
    return f"{when}: " + "; ".join(text.one_line(part, _PART) for part in parts if part)


def _last_sessions(reader: Reader) -> list[str]:
    """The last session on this branch that has something to tell, and the last that someone ended in words."""
    view = reader.view()
    branches = [key for key, state in view.here.states.items() if state == "current"]
    if view.here.on_default:
        branches += ["", *(key for key, state in view.here.states.items() if state == "merged")]
    latest = queries.select(view, kinds.KINDS["session"], branches=branches, limit=_SESSIONS_READ)
    others = [record.fields for record in latest if record.id != reader.caller.session]
    telling = [row for row in others if row["outcome"] or row.get("counts") or not row.get("host")] or others
    handed_off = [row for row in others if row["outcome"] and not re.match(_OWN_OUTCOME, row["outcome"])]
    found = [f"Last session here, {_in_words(telling[0])}"] if telling else []
    if handed_off and handed_off[0] is not telling[0]:
        found.append(f"The last hand-off, {_in_words(handed_off[0])}")
    return found


def _last_work(reader: Reader, for_others: bool) -> list[str]:
    work, branch = left_off.latest(reader), reader.checkout().branch
    if not work.get("time") or (work.get("session") == reader.caller.session and not for_others):
        return []
    on_branch = f" on {text.one_line(branch, 80)}" if branch else ""
    machine = "" if "session" in work else " on another machine"
    found = [f"Where we left off{on_branch}, {clock.age(work['time'])}{machine}:"]
    if work["files"]:
        found.append(f"- Files changed: {text.some(work['files'][::-1], _FILES_SHOWN)}")
    for command, output in list(work["failing"].items())[-1:]:
        ending = f", ending “{text.one_line(output)}”" if output and not for_others else ""
        found.append(f"- Last failing check: `{text.one_line(command, 120)}`{ending}")
    if work["message"] and not for_others:
        found.append(f"- The agent's last words: “…{text.one_line(work['message'])}”")
    return found


def lines(reader: Reader, for_others: bool = False) -> list[str]:
    """With `for_others`, without the agent's words and a check's output, which stay on this machine."""
    return [*_last_sessions(reader), *_last_work(reader, for_others)]
