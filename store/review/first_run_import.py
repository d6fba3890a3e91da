"""What the person already has in their agent: finding it, and bringing it in."""

import os
from collections.abc import Iterator, Sequence

from ..agents.protocol import Agent
from ..core import files, local_state, settings, system, text
from ..core.errors import Refusal
from ..core.schedule import BACKGROUND
from ..history import watched
from ..notes import automemory_sync
from ..project import locating
from ..sessions import conversation
from ..skills import tracked_skills
from ..skills.skill_row import SkillRow
from ..sync import exchange
from ..sync.importers import sources
from ..workspace import Reader, Writer
from . import inbox
from .kinds.first_run import BRING_IN, KEEP_HISTORY, KEEP_SESSIONS, LEARN, Item
from .suggestion import Suggestion, observed

_NOUNS = {"skill": "installed skill", "memory": "AutoMemory folder"}


def adopt(writer: Writer, host: Agent, typed: str) -> SkillRow:
    """A path may also name an installed skill by the folder that its link leads to."""
    path = os.path.abspath(os.path.expanduser(typed)).removesuffix("/SKILL.md")
    installed = host.native.installed_skills()
    if path not in installed:
        path = next((own for own in installed if os.path.realpath(own) == os.path.realpath(path)), path)
    host.native.check_adoptable(path)
    project = os.path.dirname(os.path.dirname(os.path.dirname(path)))
    is_a_projects = path not in installed and path in host.native.installed_skills(project)
    with writer.acting_as(writer.caller._replace(folder=project) if is_a_projects else writer.caller):
        return tracked_skills.adopt(writer, path, path in installed or is_a_projects, is_a_projects)


def _items(reader: Reader, host: Agent, projects: list[str]) -> Iterator[Item]:
    tracked = {entry["path"] for entry in conversation.tracked_skills(reader).values()}
    yield from (
        Item(what="skill", path=path, folder="") for path in host.native.installed_skills() if path not in tracked
    )
    for path, folder in {host.native.auto_memory(folder).folder: folder for folder in projects}.items():
        if any(name.endswith(".md") for name in files.names(path)) and not automemory_sync.is_followed(reader, path):
            yield {"what": "memory", "path": path, "folder": folder}
    for folder in projects:
        yield from (Item(what=tool, path=path, folder=folder) for tool, path in exchange.other_tools_in(folder))
    if exchange.is_upstreams(reader, system.usual_store()):
        yield {"what": "upstream store", "path": system.usual_store(), "folder": ""}


def _to_import(items: list[Item]) -> Iterator[Suggestion]:
    """Skills are an offer of their own, so that they can be declined alone."""
    for is_skills in (False, True):
        if not (part := [item for item in items if (item["what"] == "skill") == is_skills]):
            continue
        kinds = [item["what"] for item in part]
        listed = ", ".join(text.count(kinds.count(kind), _NOUNS.get(kind, kind)) for kind in dict.fromkeys(kinds))
        summary = f"Bring in {listed}"
        if is_skills:
            summary = f"Keep the history of {listed}. They stay where they are, and load as before"
        elif "memory" in kinds:
            summary += ", and follow AutoMemory from now on"
        evidence = [observed(f"{_NOUNS.get(item['what'], item['what'])}: {item['path']}") for item in part]
        yield BRING_IN.draft("import", summary, {"items": part}, evidence)


def _to_learn(host: Agent, projects: list[str]) -> Iterator[Suggestion]:
    if counts := {folder: count for folder in projects if (count := len(host.log.sessions(folder)))}:
        total = sum(counts.values())
        summary = (
            f"Have a model read {text.count(total, 'past session')} and your instruction files for lessons, through "
            f"your own login: at most {text.count(total, 'call')}, and one more for each that finds something"
        )
        evidence = [observed(f"{text.count(count, 'session')} in {folder}") for folder, count in counts.items()]
        yield LEARN.draft("learn", summary, {"host": host.name, "folders": list(counts)}, evidence)


def _to_keep(reader: Reader, host: Agent) -> Iterator[Suggestion]:
    settings = reader.settings
    if settings.sessions_index and not settings.sessions_keep and (count := len(host.log.listing())):
        summary = "Keep the words of your sessions on this machine, to search them after their agent has deleted them"
        found = f"{text.count(count, 'session')} of {host.title}. An agent may delete its own after 30 days."
        yield KEEP_SESSIONS.draft("keep", summary, {"sessions": count}, [observed(found)])


def offer_history(reader: Reader, hosts: Sequence[Agent], projects: list[str]) -> list[Suggestion]:
    """Offer to keep the history of the files that steer these agents, if there are any."""
    places = list(dict.fromkeys(place for host in hosts for top in projects for place in watched.places_of(host, top)))
    evidence = [observed(place) for place in places if watched.files_in(place)]
    if reader.settings.memory_history or not evidence:
        return []
    local_state.HISTORY_OFFERED.save(reader, {})
    summary = "Keep the history of your own instruction files and of AutoMemory, in the store and so in its syncs"
    return inbox.offer_all(reader, [KEEP_HISTORY.draft("history", summary, {"places": places}, evidence)])


def look(reader: Reader, host: Agent) -> list[Suggestion]:
    """Put what is found in the inbox."""
    local_state.FIRST_RUN_DONE.save(reader, {})
    projects = list(dict.fromkeys(map(locating.project_home, [*host.native.projects(), reader.checkout().top])))
    earlier = [suggestion for suggestion in inbox.waiting(reader) if suggestion.kind == "import"]
    waiting = [item for suggestion in earlier for item in suggestion.change["items"] if os.path.exists(item["path"])]
    items = list({item["path"]: item for item in (*waiting, *_items(reader, host, projects))}.values())
    offers = list(_to_import(items))
    inbox.withdraw(
        reader, [suggestion for suggestion in earlier if suggestion.id not in {offer.id for offer in offers}]
    )
    offered = inbox.offer_all(reader, [*offers, *_to_learn(host, projects), *_to_keep(reader, host)])
    return [*offered, *offer_history(reader, [host], projects)]


def _bring_one(writer: Writer, host: Agent, item: Item) -> None:
    if item["what"] == "skill":
        adopt(writer, host, item["path"])
    elif item["what"] == "memory":
        automemory_sync.follow(writer, item["path"], host.native.auto_memory(item["folder"]).is_for_all_projects)
        settings.change_setting(writer, "memory.follow", True)
    else:
        exchange.import_path(writer, item["path"], sources.Request(consent=True))


def bring_in(host: Agent, writer: Writer, suggestion: Suggestion) -> None:
    """What cannot come is named and left as it is, and holds up nothing else."""
    for item in suggestion.change["items"]:
        review = writer.caller.review if item["what"] == "skill" else ""  # An import is undone by itself.
        try:
            with writer.acting_as(
                writer.caller._replace(folder=item["folder"], commit_reason="Found on the first run.", review=review)
            ):
                _bring_one(writer, host, item)
        except Refusal as refusal:
            writer.tell(f"{item['path']} was left where it is. {refusal.cause} Hint: {refusal.hint}")
        except OSError as error:
            writer.tell(f"{item['path']} was left where it is. {error.filename}: {error.strerror}.")


def learn_later(writer: Writer, suggestion: Suggestion) -> None:
    writer.detach(
        BACKGROUND,
        "learn-past",
        {
            "host": suggestion.change["host"],
            "session": writer.caller.session,
            "folders": suggestion.change["folders"][:100],
        },
    )
    writer.tell("Past sessions are being read in the background. What is found will wait in `compounded review`.")


def withdraw_learning(reader: Reader) -> None:
    """The person has run `learn` in the only project that the offer was about."""
    offers = (offer for offer in inbox.waiting(reader) if offer.action == LEARN.action)
    inbox.withdraw(reader, [offer for offer in offers if offer.change["folders"] == [reader.checkout().home]])
