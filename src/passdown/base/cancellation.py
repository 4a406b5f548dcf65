"""Ctrl-C for a call that runs in a thread: it is noticed where a write waits, and before one begins."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_request: ContextVar[Event | None] = ContextVar("passdown_cancellation", default=None)


class Cancelled(BaseException):
    """Like KeyboardInterrupt, it must pass the code that forgives errors."""


@contextmanager
def on(request: Event) -> Iterator[None]:
    """Once the event is set, the block ends quietly at its next `check`."""
    token = _request.set(request)
    try:
        yield
    except Cancelled:
        pass
    finally:
        _request.reset(token)


def is_possible() -> bool:
    return _request.get() is not None


def check() -> None:
    if (request := _request.get()) and request.is_set():
        raise Cancelled
