"""The trust ladder: a skill's state as a pure fold over its events."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..core import clock
from ..core.files import Json
from .event_format import SkillEvent, Upstream
from .tiers import ACTIVE, RUNGS, Tier

TRUSTED_STREAK = 3
AUTONOMOUS_USES = 10
AUTONOMOUS_STREAK = 5
STRIKES = 3
STRIKE_WINDOW = 30 * clock.DAY
TRIAL_USES = 3


class Version(NamedTuple):
    """One content of a skill, with the record that it earned."""

    id: str
    created: str
    tier: Tier = Tier.PROPOSED
    since: str = ""  # When it entered that tier.
    uses: int = 0
    corrections: int = 0
    streak: int = 0
    strikes: tuple[float, ...] = ()
    hint: str = ""
    origin: str = ""  # The session that proposed it.
    reason: str = ""
    verdict: Json | None = None
    approved: bool = False
    fallback: str = ""  # The proven version that a correction during the trial restores.
    trial_ends: int = 0
    earned: Tier | None = None  # The tier that it had proven before it was proposed again.
    record: Json | None = None  # What it had earned in the store that shared it.
    source: str = ""  # How it came to be, such as "edited" or "upstream".
    upstream: Upstream | None = None  # What it builds on.


class Skill(NamedTuple):
    name: str
    versions: dict[str, Version]
    live: str = ""
    candidate: str = ""
    pinned: bool = False
    project: str = ""  # The one that it is for.
    adopted: bool = False
    offered: SkillEvent | None = None  # The fetch of a newer upstream version, until the person decides on it.

    @property
    def current(self) -> Version:
        return self.versions[self.live]

    @property
    def tier(self) -> Tier:
        return self.current.tier if self.live else Tier.REMOVED

    @property
    def active(self) -> bool:
        return self.tier in ACTIVE

    @property
    def is_vouched_for(self) -> bool:
        """Whether the person has pinned it at autonomous, as adoption does. Only they then change or move it."""
        return self.pinned and self.tier is Tier.AUTONOMOUS

    @property
    def pending(self) -> Version | None:
        """The version that waits for the verifier."""
        return self.versions.get(self.candidate or (self.live if self.tier is Tier.PROPOSED else ""))

    def put(self, version: Version) -> "Skill":
        return self._replace(versions={**self.versions, version.id: version})


def capped(tier: Tier) -> Tier:
    return Tier.TRUSTED if tier is Tier.AUTONOMOUS else tier


def below(tier: Tier) -> Tier:
    return RUNGS[max(RUNGS.index(tier) - 1, 0)]


def _at(version: Version, tier: Tier, event: SkillEvent) -> Version:
    return version._replace(tier=tier, since=event["time"], streak=0, reason=event.get("reason", ""))


def _go_live(skill: Skill, version: Version) -> Skill:
    candidate = "" if skill.candidate == version.id else skill.candidate
    return skill.put(version._replace(earned=None))._replace(live=version.id, candidate=candidate)


def _queue(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    earned = version.tier if version.tier in ACTIVE else version.earned
    return skill.put(_at(version, Tier.PROPOSED, event)._replace(earned=earned))._replace(candidate=version.id)


def _replace_live(skill: Skill, version: Version, tier: Tier, event: SkillEvent, trial: bool) -> Skill:
    """Put another version live, unless its author was looking at a live version that has since been replaced."""
    if skill.active and event.get("base") != skill.live:
        return _queue(skill, version, event)
    fallback = skill.live if trial and skill.active else ""
    unseen = skill.live if skill.tier is Tier.PROPOSED and event.get("base") != skill.live else ""
    version = _at(version, tier, event)._replace(fallback=fallback, trial_ends=version.uses + TRIAL_USES)
    return _go_live(skill._replace(candidate=skill.candidate or (unseen if tier in ACTIVE else "")), version)


def _proposed(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    version = version._replace(
        hint=event.get("hint") or version.hint, origin=event["session"], record=event.get("record") or version.record
    )
    if not skill.active:
        pinned = skill.pinned and skill.tier is not Tier.REJECTED
        return _go_live(skill._replace(pinned=pinned), _at(version, Tier.PROPOSED, event))
    return skill.put(version) if version.id == skill.live else _queue(skill, version, event)


def _edited(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    if version.id == skill.live:
        return skill
    before = skill.versions.get(skill.live or event.get("base", ""), version)
    return _replace_live(skill, version._replace(hint=version.hint or before.hint), capped(before.tier), event, False)


def _verified(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    if version.tier is not Tier.PROPOSED or not skill.live:
        return skill
    if version.id == skill.live:
        return skill.put(_at(version, Tier.VERIFIED, event))
    return _replace_live(skill, version, capped(skill.tier) if skill.active else Tier.VERIFIED, event, True)


def _rejected(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    if version.tier is not Tier.PROPOSED:
        return skill
    candidate = "" if skill.candidate == version.id else skill.candidate
    version = _at(version, Tier.REJECTED, event)._replace(earned=version.earned and Tier.VERIFIED)
    return skill.put(version)._replace(candidate=candidate)


def _moved(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    if version.id == skill.live:
        return skill.put(_at(version, Tier(event["to"]), event)._replace(fallback=""))
    if skill.live and Tier(event["to"]) in ACTIVE and (version.id == skill.candidate or not skill.active):
        return _replace_live(skill, version, Tier(event["to"]), event, True)
    if skill.active and Tier(event["to"]) in ACTIVE and version.tier is Tier.PROPOSED and not skill.candidate:
        return _queue(skill, version, event)  # Another machine proposed and promoted it, unaware of this one.
    return skill


def _restored(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    unproven = Tier.VERIFIED if skill.active else Tier.PROPOSED
    tier = version.tier if version.tier in ACTIVE else version.earned or unproven
    return _go_live(skill, _at(version, tier, event)._replace(fallback=""))


def _used_cleanly(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    version = version._replace(uses=version.uses + 1, streak=version.streak + 1)
    if version.id == skill.live and not skill.pinned:
        if version.tier is Tier.VERIFIED and version.streak >= TRUSTED_STREAK:
            version = _at(version, Tier.TRUSTED, event)
        elif version.tier is Tier.TRUSTED and version.uses >= AUTONOMOUS_USES and version.streak >= AUTONOMOUS_STREAK:
            version = _at(version, Tier.AUTONOMOUS, event)
    return skill.put(version)


def _corrected(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    moment = clock.seconds(event["time"])
    strikes = (*(strike for strike in version.strikes if abs(moment - strike) <= STRIKE_WINDOW), moment)
    version = version._replace(uses=version.uses + 1, corrections=version.corrections + 1, streak=0)
    version = version._replace(strikes=strikes, earned=None)
    if version.id == skill.live and version.fallback and version.uses <= version.trial_ends:
        failed = _at(version, Tier.REJECTED, event)._replace(fallback="", reason="Corrected during its first uses.")
        proven = skill.versions[version.fallback]
        return _go_live(skill.put(failed), proven._replace(tier=proven.earned or proven.tier))
    if skill.pinned or version.tier not in ACTIVE:
        return skill.put(version)
    if len(strikes) >= STRIKES:
        return skill.put(_at(version, Tier.PROPOSED, event)._replace(strikes=()))
    return skill.put(_at(version, below(version.tier), event))


def _used(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    return (_used_cleanly if event["outcome"] == "clean" else _corrected)(skill, version, event)


def _removed(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    """A removal names the version that its author saw, so it never takes a concurrent revision with it."""
    if version.id != skill.live:
        return skill
    return skill._replace(
        live="" if skill.candidate == event.get("base") else skill.candidate, candidate="", pinned=False, offered=None
    )


def _adopted(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    version = _at(version, Tier(event["to"]), event)._replace(
        hint=event.get("hint", ""),
        uses=event.get("uses", 0),
        corrections=event.get("corrections", 0),
        streak=event.get("streak", 0),
    )
    skill = skill._replace(adopted=True)
    if skill.active and version.id != skill.live:
        return _queue(skill, version, event)
    return _go_live(skill, version)


def _fetched(skill: Skill, version: Version, event: SkillEvent) -> Skill:
    """A fetch names the upstream version that it found in use. If another machine has moved on, it is not offered."""
    upstream = skill.current.upstream if skill.live else None
    if upstream and event.get("base", upstream["version"]) != upstream["version"]:
        return skill.put(version)
    return skill.put(version)._replace(offered=event)


_RULES: dict[str, Callable[[Skill, Version, SkillEvent], Skill]] = {
    "proposed": _proposed,
    "edited": _edited,
    "adopted": _adopted,
    "verified": _verified,
    "rejected": _rejected,
    "moved": _moved,
    "restored": _restored,
    "used": _used,
    "removed": _removed,
    "approved": lambda skill, version, _: skill.put(version._replace(approved=True)),
    "fetched": _fetched,
    "based": lambda skill, version, _: skill.put(version)._replace(offered=None),
    "pinned": lambda skill, _, __: skill._replace(pinned=bool(skill.live)),
    "scoped": lambda skill, _, event: skill._replace(project=event.get("project", "")),
    "unpinned": lambda skill, _, __: skill._replace(pinned=False),
}
INTRODUCING = ("proposed", "edited", "adopted", "fetched")
_KNOWN = {*_RULES, "cancelled", "refused", "history"}  # Any other is a later release's, and counts for nothing here.


def step(skill: Skill, event: SkillEvent) -> Skill:
    # A pin is the skill's, and outlives the undoing of the version that was live when it was set.
    version = skill.versions.get(skill.live if event["type"] in ("pinned", "unpinned", "scoped") else event["version"])
    if version is None and event["type"] in INTRODUCING:
        source = event.get("source") or ("upstream" if event["type"] == "fetched" else event["type"])
        version = Version(
            event["version"], event["time"], source=source, upstream=skill.current.upstream if skill.live else None
        )
    if version is None or event["type"] not in _RULES:
        return skill
    version = version._replace(
        verdict=event.get("verdict") or version.verdict, upstream=event.get("upstream") or version.upstream
    )
    skill = _RULES[event["type"]](skill, version, event)
    if skill.candidate and not skill.active:  # Only one version can have the folder in .proposed.
        return skill._replace(live=skill.candidate, candidate="")
    return skill


def uncancelled(events: Iterable[SkillEvent]) -> list[SkillEvent]:
    """Each event once, in order, less those that an undo has cancelled."""
    ordered = sorted(
        {event["id"]: event for event in events if event["type"] in _KNOWN}.values(),
        key=lambda event: (event["clock"], event["id"]),
    )
    cancelled: set[str] = set()
    for event in reversed(ordered):  # Newest first, so that cancelling a cancellation brings its events back.
        if event["type"] == "cancelled" and event["id"] not in cancelled:
            cancelled.update(event["ids"])
    return [event for event in ordered if event["id"] not in cancelled]


def effective(events: Iterable[SkillEvent]) -> list[SkillEvent]:
    """The events that count: of a session's clean uses, only the first."""
    kept, credited = [], set()
    for event in uncancelled(events):
        if event.get("outcome") == "clean" and event["session"]:
            if event["session"] in credited:
                continue
            credited.add(event["session"])
        kept.append(event)
    return kept


def fold(name: str, events: Iterable[SkillEvent]) -> Skill:
    skill = Skill(name, {})
    for event in effective(events):
        skill = step(skill, event)
    return skill


def progress(skill: Skill) -> tuple[int, int]:
    """Clean uses behind and ahead of the live version, on the way to its next tier."""
    version = skill.current
    if version.tier is Tier.VERIFIED:
        return version.streak, max(TRUSTED_STREAK - version.streak, 1)
    if version.tier is Tier.TRUSTED:
        return version.streak, max(AUTONOMOUS_STREAK - version.streak, AUTONOMOUS_USES - version.uses, 1)
    return version.streak, 0


def tier_before_correction(name: str, events: Iterable[SkillEvent]) -> Tier | None:
    """The tier that a skill had before corrections took it down, unless the person has moved it since."""
    skill, held = Skill(name, {}), None
    for event in effective(events):
        before, skill = skill, step(skill, event)
        if event.get("outcome") == "corrected" and before.active:
            held = max(held or before.tier, before.tier, key=RUNGS.index)
        elif event["type"] in ("moved", "restored", "adopted", "removed") and event.get("code") != "kept":
            held = None
    return held


def origin_of(version: str, name: str, events: Iterable[SkillEvent]) -> str:
    """The nearest of the versions that one was made from which has been live, or "" if none has."""
    counted, skill, once_live = effective(events), Skill(name, {}), set[str]()
    for event in counted:
        skill = step(skill, event)
        once_live.add(skill.live)
    for event in reversed(counted):
        if event["version"] == version and event["type"] in ("proposed", "edited", "adopted") and event.get("base"):
            version = event["base"]
            if version in once_live:
                return version
    return ""
