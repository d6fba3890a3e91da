"""Times are stored as ISO 8601 in UTC with milliseconds, so they sort as text."""

import os
import re
import time
from datetime import datetime, timezone

from .errors import Refusal

HOUR = 3600
DAY = 24 * HOUR
_SPELLINGS = ("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_UNITS = {"minute": 60, "hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY, "year": 365 * DAY}


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    return iso(time.time())


def _strict(time: str) -> str:
    """A time in the only spelling that Python 3.10 reads."""
    if len(time) == 24 and time[19] == "." and time[23] == "Z":
        return time[:23] + "+00:00"
    time = re.sub(r"(?<=:\d\d)\.(\d+)", lambda fraction: f".{fraction[1][:6]:0<6}", time.replace("Z", "+00:00"))
    return re.sub(r"(:[\d.]+[+-]\d\d)(\d\d)$", r"\1:\2", time)


def seconds(text: object) -> float:
    """The Unix time of a stored time, or 0 for anything else."""
    try:
        moment = datetime.fromisoformat(_strict(str(text)))
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    except (ValueError, OverflowError):
        return 0


def in_utc(text: str) -> str:
    """A time as we store it, whatever its offset. Anything else stays as it is."""
    return iso(moment) if not text.endswith("Z") and 0 < (moment := seconds(text)) < 2**37 else text


def day(text: str) -> str | None:
    """YYYY-MM-DD for a date that can be read only one way. 01/02/2026 cannot."""
    plain = " ".join(text.replace(",", " ").split())
    for spelling in _SPELLINGS:
        try:
            return str(datetime.strptime(plain, spelling).date())
        except ValueError:
            continue
    readings = set()
    for spelling in ("%d/%m/%Y", "%m/%d/%Y"):
        try:
            readings.add(datetime.strptime(plain, spelling).date().isoformat())
        except ValueError:
            continue
    return readings.pop() if len(readings) == 1 else None


def parse(text: str, end_of_day: bool = False) -> float:
    """A time as a person types it: a date, an ISO time, `yesterday` or `3 days ago`."""
    words = text.lower().replace("yesterday", "1 day ago").split()
    if len(words) == 3 and words[0].isdecimal() and words[1].rstrip("s") in _UNITS and words[2] == "ago":
        return max(0, time.time() - int(words[0][:9]) * _UNITS[words[1].rstrip("s")])
    if date := now()[:10] if words == ["today"] else day(text):
        return seconds(date) + (DAY - 0.001 if end_of_day else 0)
    if moment := seconds(text):
        return moment
    raise Refusal(f"{text!r} is not a date that can be read in only one way.", "write it as YYYY-MM-DD.")


def period(since: str | None, until: str | None) -> tuple[float, float]:
    """The Unix times from the start of one typed time to the end of another. An end that is not given is open."""
    return parse(since) if since else 0, parse(until, end_of_day=True) if until else float("inf")


def age(text: object) -> str:
    elapsed = time.time() - seconds(text)
    if elapsed < -HOUR:
        return f"dated {str(text)[:10]}"
    for unit in ("year", "month", "day", "hour", "minute"):
        if (count := int(elapsed // _UNITS[unit])) > 0:
            return f"{count} {unit}s ago" if count > 1 else f"{count} {unit} ago"
    return "just now"


def modified(path: str) -> str:
    return iso(os.path.getmtime(path)) if os.path.exists(path) else now()
