"""A skill as readers see it."""

from typing import NamedTuple

from ..core.files import Json
from .event_format import Upstream
from .tiers import Tier

_CLEAN_BEFORE_OFFER = 3


class Pending(NamedTuple):
    """The version that waits for the verifier."""

    version: str
    hint: str
    since: str
    origin: str  # The session that proposed it.


class SkillRow(NamedTuple):
    name: str
    tier: Tier
    version: str = ""
    pinned: bool = False
    uses: int = 0
    corrections: int = 0
    streak: int = 0
    remaining: int = 0  # Clean uses that it needs for the next tier.
    next: str = ""
    description: str = ""
    hint: str = ""
    since: str = ""
    reason: str = ""
    verdict: Json | None = None
    approved: bool = False
    record: Json | None = None
    candidate: str | None = None
    pending: Pending | None = None
    project: str | None = None  # The one project that it is for.
    adopted: bool = False  # The person had it before.
    upstream: Upstream | None = None
    offered: str = ""  # The id of the fetch whose version waits in review.

    @property
    def is_vouched_for(self) -> bool:
        """Whether the person has pinned it at autonomous, as adoption does."""
        return self.pinned and self.tier is Tier.AUTONOMOUS

    @property
    def awaits_verifier(self) -> bool:
        """A pin holds a proposed skill where it is. One from upstream, or that is vouched for, needs a yes."""
        is_strangers = self.upstream and not (self.candidate or self.uses)
        return bool(self.pending and (self.candidate or not self.pinned)) and not (self.is_vouched_for or is_strangers)

    @property
    def may_stop_asking(self) -> bool:
        return self.tier is Tier.TRUSTED and not self.pinned and self.streak >= _CLEAN_BEFORE_OFFER

    def as_json(self) -> Json:
        return {**self._asdict(), "version": self.version or None, "pending": self.pending and self.pending._asdict()}

    @classmethod
    def from_json(cls, row: Json) -> "SkillRow":
        return cls(**{**row, "tier": Tier(row["tier"]), "pending": row["pending"] and Pending(**row["pending"])})
