"""A machine whose clock is wrong."""

import time
from contextlib import contextmanager
from unittest.mock import patch

_TIME, _TIME_NS = time.time, time.time_ns


@contextmanager
def skewed(days):
    seconds = int(days * 86400)
    with patch("time.time", lambda: _TIME() + seconds), patch("time.time_ns", lambda: _TIME_NS() + seconds * 10**9):
        yield
