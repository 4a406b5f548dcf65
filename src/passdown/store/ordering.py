"""The clock values that order events, kept sound when one machine's time is wrong. Pure."""

_SECOND = 1_000_000
_NEAR = 60 * _SECOND
_HOUR = 3600 * _SECOND
_STEP = 30 * 24 * _HOUR
LIMIT = 1 << 56


def is_ahead(seen: int, now: int) -> bool:
    """Whether a value is too far in the future to be followed by every later event."""
    return seen > now + _NEAR


def after(seen: int, now: int) -> int:
    """The value for a change to a subject whose latest event has `seen`.

    Counting on from a value in the future would order later changes by how many each clone had made. So they are
    put a whole number of steps ahead of the present, where they are still in the order of their real times.
    """
    if seen < now:
        return now
    steps, rest = divmod(seen + 1 - now, _STEP)
    stepped = now + (steps + 1) * _STEP
    return seen + 1 if rest < _HOUR or stepped >= LIMIT else stepped
