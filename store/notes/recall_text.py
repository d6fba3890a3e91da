"""Writing recalled memories out for a model."""

import re

from ..core import clock, kinds, text
from ..core.framing import FRAME, block
from ..project.checkout_state import CheckoutState
from ..search import prompts, queries, search, terms
from ..search.search import Hit

_PASSAGE = 1500


def passage(body: str, prompt: str, room: int) -> str:
    """The stretch of a long text that has the most of the prompt's terms."""
    if len(body) <= room:
        return body
    wanted = {word[:5] for word in prompts.query_words(prompt)}
    pieces = re.findall(r"(?s).{1,300}(?:\n|[.。] ?|\Z)|.{1,300}", body)
    found = [wanted.intersection(word[:5] for word in terms.words(piece)) for piece in pieces]
    spread = {word: sum(word in words for words in found) for word in wanted}
    scores = [sum(1 / spread[word] for word in words) for words in found]
    best = max(range(len(pieces)), key=lambda at: scores[at] + 0.5 * sum(scores[at + 1 : at + 2]))
    start = best - 1 if best and room > 900 else best
    return ("… " if start else "") + text.cut("".join(pieces[start : start + room // 20]), room).strip() + " …"


def _stale(here: CheckoutState, hit: Hit) -> dict[str, str]:
    if not hit.data.get("files"):
        return {}
    from . import citations

    return citations.stale(here.top, hit.data["files"])


def note(here: CheckoutState, hit: Hit, prompt: str, room: int, versioned: bool) -> str:
    name = label(hit) if versioned else f"{kinds.word_for(hit.kind)} {text.one_line(hit.id, 80)}"
    command = f"compounded {kinds.word_for(hit.kind)} show {text.one_line(hit.id, 80)}"
    age, place = clock.age(hit.time), f", for {text.one_line(hit.data['folder'], 80)}" if hit.data.get("folder") else ""
    saved = age if age.startswith(("just", "dated")) else f"{clock.in_utc(hit.time)[:10]}, {age}"
    about = (
        f"({name}{place}"
        + (", the team's" if "teamFile" in hit.data else "")
        + (")" if "isUndated" in hit.data else f", saved {saved})")
    )
    lines = [f"## {text.one_line(hit.title, 200)} {about}"]
    if hit.overtaken_by:
        lines.append(f"Probably outdated: {text.one_line(hit.overtaken_by, 80)} is newer, and says otherwise.")
    if branch := search.abandoned_on(here, hit):
        lines.append(f"From the abandoned branch {text.one_line(branch, 80)}: it was tried there, and never merged.")
    elif origin := queries.unmerged_origin(here, hit.data):
        branch = text.one_line(origin["unmerged"], 80)
        lines.append(f"Written on the branch {branch}, which is not merged: it may not hold here.")
    if stale := _stale(here, hit):
        changes = ", ".join(
            f"{path} {'has changed' if state == 'changed' else 'is gone'}" for path, state in stale.items()
        )
        lines.append(f"Possibly stale: since it was saved, {text.one_line(changes, 250)}.")
    body = text.printable(hit.body)
    if text.one_line(body).rstrip(".") == text.one_line(hit.title).rstrip("."):  # A short note is its own title.
        lines[0], body = (lines[0], "") if len(hit.title) <= 200 else (f"## {about}", body)
    elif text.one_line(body.strip().partition("\n")[0].lstrip("# ")) == text.one_line(hit.title, 200):
        body = body.strip().partition("\n")[2].strip()
    elif text.one_line(body).startswith(text.one_line(hit.title).rstrip(".… ")) and len(hit.title) > 40:
        lines[0] = f"## {about}"
    room = max(min(room - len("\n".join(lines)) - len(command) - 40, _PASSAGE), 80)
    lines.append(passage(body, prompt, room))
    if len(body) > room:
        lines.append(f"(The rest: `{command}`)")
    return "\n".join(filter(None, lines))


def label(hit: Hit) -> str:
    """Names a memory as it is now, so that a later look at the conversation can tell whether it was sent."""
    return f"{kinds.word_for(hit.kind)} {text.one_line(hit.id, 80)}, version {hit.stamp}"


def render(here: CheckoutState, hits: list[Hit], prompt: str, budget: int, versioned: bool = False) -> str:
    if not hits:
        return ""
    room = (budget - len(FRAME) - 100) // len(hits)
    return block("recall", "\n\n".join([FRAME, *(note(here, hit, prompt, room, versioned) for hit in hits)]))
