"""The tiers of trust."""

from enum import Enum


class Tier(str, Enum):
    PROPOSED = "proposed"
    VERIFIED = "verified"
    TRUSTED = "trusted"
    AUTONOMOUS = "autonomous"
    REJECTED = "rejected"
    REMOVED = "removed"  # Of a skill with no live version. It alone has no folder.

    __str__ = str.__str__


RUNGS = (Tier.PROPOSED, Tier.VERIFIED, Tier.TRUSTED, Tier.AUTONOMOUS)
ACTIVE = RUNGS[1:]
