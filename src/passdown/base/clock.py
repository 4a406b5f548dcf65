"""Times, as ISO 8601 text."""

import time
from functools import lru_cache

DAY = 86400.0


def stamp(seconds: float | None = None) -> str:
    """The moment, by default now, in UTC to the millisecond."""
    seconds = time.time() if seconds is None else seconds
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03d}Z"


@lru_cache(4096)
def epoch(iso: str) -> float:
    """Seconds since 1970. A time without a zone counts as UTC, so that all machines agree."""
    from datetime import UTC, datetime

    moment = datetime.fromisoformat(iso)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def is_date(iso: str) -> bool:
    """Whether it names a day and no moment, as a document's date does. No time zone moves that to another day."""
    return epoch(iso) % DAY == 0


def local(iso: str | None, *, day: bool = False) -> str:
    """For people: to the minute or the day, in this machine's time zone."""
    try:
        if not iso or is_date(iso):
            return (iso or "")[:10]
        return time.strftime("%Y-%m-%d" if day else "%Y-%m-%d %H:%M", time.localtime(epoch(iso)))
    except (ValueError, OverflowError, OSError):
        return iso or ""
