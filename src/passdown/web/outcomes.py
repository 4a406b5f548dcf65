"""What forms have lately done."""

import secrets
from collections.abc import Callable, Sequence
from threading import Lock
from typing import NamedTuple

from starlette.datastructures import URL

from passdown.api import Passdown

_KEPT = 50
Inverse = Callable[[Passdown], object]  # of a change that wrote no events


class Flash(NamedTuple):
    """What an action has to say on the page that follows it."""

    said: str
    notices: Sequence[str] = ()
    undo: str | None = None
    came_from: str = "/"  # where undoing leads back to
    inverse: Inverse | None = None


class Outcomes:
    """Kept here, so that no address can put words on the page."""

    def __init__(self) -> None:
        self._flashes: dict[str, Flash] = {}
        self._last: tuple[object, str] = (None, "")
        self._lock = Lock()

    def flash(self, key: str) -> Flash | None:
        return self._flashes.get(key)

    def after(self, sent: object, act: Callable[[], tuple[str, Flash]]) -> str:
        """Act, and say where to go. What is `sent` twice in a row, as by a double click, is done once."""
        with self._lock:
            if not sent or sent != self._last[0]:
                to, flash = act()
                key = secrets.token_hex(8)
                flash = flash._replace(undo=f"/undo/of/{key}") if flash.inverse else flash
                self._flashes = dict([*self._flashes.items(), (key, flash)][-_KEPT:])
                self._last = sent, str(URL(to).include_query_params(done=key))
            return self._last[1]
