"""What the store keeps for a session of a host: its state, what it has been given, and what it has spooled.

Every hook imports this module, so each function imports what only it needs.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from ..core import clock, files, system
from ..core.errors import Refusal
from ..core.session_state import Login

if TYPE_CHECKING:
    from ..core.session_state import Beginning, SessionState, Use
    from ..skills.skill_row import SkillRow
    from ..skills.tracked import Tracked
    from ..workspace import Reader, Writer

FOLLOWED = "followed.json"  # By folder and file: the path of its topic, and the content that we last gave that.
_LOCK_WAIT = 0.4


def state_of(reader: Reader) -> SessionState:
    return cast("SessionState", files.load(reader.store.session_file()))


def _login_file(reader: Reader) -> str:
    """It outlasts the session's state and an uninstall, since `learn` may come to the session long after."""
    return reader.store.local(f"logins/{os.path.basename(reader.store.session_file())}")


def login_of(reader: Reader) -> Login:
    return cast("Login", files.load(_login_file(reader)))


def save_login(reader: Reader, login: Login) -> None:
    if login != login_of(reader):
        reader.store.save_local(_login_file(reader), dict(login))


@contextmanager
def editing_state(reader: Reader, must_save: bool = False) -> Iterator[SessionState]:
    """The session's state, saved on the way out if it changed. Hooks of one session can run side by side.

    A state that cannot be saved, as on a full disk, is dropped. With `must_save`, that raises OSError.
    """
    store = reader.store
    lock = system.lock(store.local("sessions.lock"), _LOCK_WAIT) if os.access(store.local(""), os.W_OK) else None
    state = state_of(reader)
    before = repr(state)
    try:
        yield state
    finally:
        try:
            if repr(state) != before and reader.caller.session and store.exists and not reader.caller.dry_run:
                files.save(store.session_file(), dict(state))
        except OSError:
            if must_save:
                raise
        finally:
            if lock is not None:
                os.close(lock)


def note_remembered(reader: Reader, subjects: Sequence[str]) -> None:
    """Note what was saved, for the line that the person is shown at the end of the turn."""
    if os.path.exists(reader.store.session_file()):
        with editing_state(reader) as state:
            state["remembered"] = [*state.get("remembered", []), *subjects][-100:]


def seen_keys(reader: Reader) -> set[str]:
    from ..notes import seen

    return seen.load(reader.store)


def mark_seen(reader: Reader, keys: Sequence[str]) -> None:
    from ..notes import seen

    seen.add(reader.store, list(keys))


def followed_folders(reader: Reader) -> list[str]:
    return list(files.load(reader.store.local(FOLLOWED)))


def followed_topics(reader: Reader) -> dict[str, str]:
    """The path of the topic for each of the host's own notes that the store follows."""
    followed = files.load(reader.store.local(FOLLOWED))
    return {f"{folder}/{name}": path for folder, notes in followed.items() for name, (path, _) in notes.items()}


def mark_read(reader: Reader, path: str) -> None:
    """The model has had a file by other means. It may be one of the store's, or one that the store follows."""
    relative = files.path_from(reader.store.root, path)
    if not relative and path.endswith(".md"):
        relative = followed_topics(reader).get(path)
    if not relative:
        return
    from ..notes import seen

    seen.mark(reader.store, reader.index(), [relative])


def title_of(reader: Reader, key: str) -> str:
    """The title of the one record whose id starts so, if the index can tell now."""
    from ..search import listings

    try:
        found = (
            listings.with_id_starting(reader.index(), key) if len(key) > 3 and not key.strip("0123456789abcdef") else []
        )
    except Refusal:
        return ""
    return found[0].title[:100] if len(found) == 1 else ""


def forget_seen(reader: Reader) -> None:
    from ..notes import seen

    seen.forget(reader.store)


def spool_use(reader: Reader, use: Use, outcome: str, evidence: str, actor: str = "") -> None:
    from ..core import spool

    store = reader.store.acting_as(reader.caller._replace(actor=actor or reader.caller.actor))
    spool.add(store, "use", {**use, "outcome": outcome, "evidence": evidence})


def spool_end(reader: Reader, began: Beginning) -> None:
    from ..core import spool

    if reader.caller.session and files.names(reader.store.path("projects")):
        spool.add(reader.store, "end-session", {"folder": reader.caller.folder, **began, "active": clock.now()})


def spool_firings(reader: Reader, state: SessionState) -> None:
    from ..core import spool

    if counts := state.get("rules", {}).pop("firings", None):
        spool.add(reader.store, "firings", {"rules": counts})


def has_rules(reader: Reader) -> bool:
    """Whether any project may have one. Without, a hook need not load the code for them."""
    roots = ("", *(f"projects/{project}/" for project in files.names(reader.store.path("projects"))))
    if any(files.names(reader.store.path(f"{root}rules")) for root in roots) or reader.has_team_folder():
        return True
    began = state_of(reader).get("folder", "/")  # The shell may have left the project.
    return any(os.path.lexists(f"{top}/.compounded") for top in files.ancestors(began))


def knows_a_team(reader: Reader) -> bool:
    """Whether a team's folder lies here, or one that this machine has followed may just have gone."""
    return reader.has_team_folder() or os.path.isdir(reader.store.local("teams"))


def cited_names(reader: Reader) -> list[str]:
    """The last names of the files that memories cite. The index keeps the list."""
    return os.fsdecode(files.read(reader.store.cache("cited")) or b"").splitlines()


def has_spooled_correction(reader: Reader, skill: str) -> bool:
    from ..core import spool

    items = spool.waiting(reader.store).values()
    return any(item.get("skill") == skill and item.get("outcome") == "corrected" for item in items)


def flush(writer: Writer) -> None:
    """Commit what was spooled. If the lock is held, the next writer will."""
    if files.names(writer.store.local("spool")):
        with writer.transaction():
            pass


def live_skill(reader: Reader, name: str) -> SkillRow | None:
    """One skill as it is this instant, at the cost of looking at that skill's files alone."""
    from ..git import scan
    from ..git.gateway import read_ref

    store = reader.store
    if not (store.exists and system.which("git") and read_ref(store.git_dir)):
        raise Refusal("its store cannot be read. Run `compounded doctor`.")
    if not scan.nothing_waits_for(store, name):
        reader.refresh()
    return next(iter(reader.skills(name)), None)


def tracked_skills(reader: Reader) -> dict[str, Tracked]:
    """The person's own skills that are tracked on this machine, each with the full path of its folder."""
    from ..skills import tracked

    return {name: {**entry, "path": tracked.folder_of(entry)} for name, entry in tracked.load(reader.store).items()}


def follow_tracked_skills(writer: Writer, only: str = "") -> None:
    from ..skills import tracked

    if tracked.touched(writer.store, only):
        from ..skills import tracked_skills

        tracked_skills.follow(writer, only)


def moved_skills(reader: Reader) -> list[str]:
    """The skills that `moved_skills.put_back` has yet to return to their folders."""
    from ..skills import tracked

    return list(files.load(reader.store.local(tracked.MOVED_LIST)))


def is_for_here(reader: Reader, skill: SkillRow) -> bool:
    """A team's skill is for a worktree only while its folder lies there."""
    if not skill.project:
        return True
    from ..team import choices, folder

    here = reader.checkout()
    if skill.project in here.projects and choices.has(reader.store, here.projects, f"skills/{skill.name}"):
        return reader.has_team() and reader.team().source.has(f"{folder.NAME}/skills/{skill.name}/SKILL.md")
    return skill.project in here.projects


def sync_later(reader: Reader) -> None:
    from ..core import schedule

    if reader.settings.sync_auto:
        reader.store.detach(schedule.JOBS, "sync")


def push_later(reader: Reader, has_worked: bool) -> None:
    """After a turn that saved something or changed where we left off, so that closing the lid loses nothing."""
    from ..git.gateway import read_ref

    store = reader.store
    if not (store.exists and reader.settings.sync_auto):
        return
    if has_worked or files.load(store.local("synced.json")).get("commit") != read_ref(store.git_dir):
        sync_later(reader)


def last_arrival(reader: Reader) -> float:
    """When a sync last brought something."""
    return float(files.load(reader.store.local("synced.json")).get("arrived", 0))


def index_sessions_later(reader: Reader, module: str, pause: float) -> None:
    """`module` is the one that runs the job. With indexing switched off, it only deletes what is left."""
    from ..core import schedule

    store = reader.store
    if reader.settings.sessions_index or os.path.exists(store.cache("sessions")):
        schedule.at_most_every(store, "sessions", pause, {"folder": reader.caller.folder}, module)
