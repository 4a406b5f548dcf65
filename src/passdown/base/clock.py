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
