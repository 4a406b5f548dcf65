"""What to make of events that are dated in the future."""

import time

from passdown.base.clock import DAY, epoch
from passdown.store.log import Log


def is_void(log: Log, subject: str, until: str) -> bool:
    """Whether a lease was taken by a clock that was over a day ahead. If two clones are, this one is behind."""
    if epoch(until) <= (limit := time.time() + DAY):
        return False
    taken = [event for event in log.events_of(subject) if (event.data or {}).get("claim", {}).get("until") == until]
    if not taken or epoch(taken[-1].occurred_at) <= limit:
        return False
    return all(event.replica == taken[-1].replica for event in log.dated_after(limit))


def clock_warning(log: Log, position: int = 0) -> str | None:
    """Of the events that arrived after the position."""
    from passdown.base.strings import clip

    if not (ahead := [event for event in log.dated_after(time.time() + 3600, position) if not event.key]):
        return None
    latest = max(ahead, key=lambda event: epoch(event.occurred_at))
    who = clip(str(latest.provenance.get("author", "someone")), 60)
    return f"a change by {who} is dated {latest.occurred_at[:16]}, in the future: that clock was wrong, or this one is"
