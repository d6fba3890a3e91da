"""Times are stored as ISO 8601 in UTC with milliseconds, so they sort as text."""

import os
import re
import time
from datetime import datetime, timezone
from typing import Any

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
    """YYYY-MM-DD for a date in a record's field, if it can be read only one way. 01/02/2026 cannot."""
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


def _readings(words: str, latest: bool) -> set[float]:
    """What some words can mean, with the day or the month first. A lone letter, a number or a hash means nothing."""
    if re.fullmatch(r"\D?|\D\D|\d+|[\da-f]{4,}", words):
        return set()
    if (year_first := re.match(r"\d{4}[-/.]\d+[-/.]\d+", words)) and not day(year_first[0]):
        return set()  # The library would swap the month and the day.
    import dateparser

    orders = ("YMD",) if re.match(r"\d{4}\D", words) else ("DMY", "MDY")
    base = datetime.now(timezone.utc).replace(tzinfo=None)
    if words in ("today", "yesterday"):
        base = base.replace(hour=0, minute=0, second=0, microsecond=0)
    usual: Any = {
        "TIMEZONE": "UTC",
        "RETURN_AS_TIMEZONE_AWARE": True,
        "PREFER_DATES_FROM": "past",
        "PREFER_DAY_OF_MONTH": "last" if latest else "first",
        "RELATIVE_BASE": base,
    }
    found = (dateparser.parse(words, languages=["en"], settings=usual | {"DATE_ORDER": order}) for order in orders)
    readings = [moment.timestamp() for moment in found if moment]
    return {*readings[:1]} if re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", words) else {*readings}  # Dots put the day first.


def parse(text: str, end_of_day: bool = False) -> float:
    """A time as a person types it, such as `2026-03-04`, `last tuesday` or `3 hours ago`. It is in UTC."""
    words = " ".join(text.lower().split())[:100]
    if re.fullmatch(r"\d{8}", words):
        words = text = f"{words[:4]}-{words[4:6]}-{words[6:]}"
    readings = {moment} if (moment := seconds(text)) else _readings(words, end_of_day)
    if len(readings) != 1:
        hint = "write it as YYYY-MM-DD, or as in `last tuesday` or `3 hours ago`."
        raise Refusal(f"{text!r} is not a date that can be read in only one way.", hint)
    moment = readings.pop()
    is_a_whole_day = moment % DAY == 0 and ":" not in words
    return max(0, moment + (DAY - 0.001 if end_of_day and is_a_whole_day else 0))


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
