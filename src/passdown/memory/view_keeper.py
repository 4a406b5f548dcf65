"""What follows from an event for the views and the local caches. It loads nothing until one arrives."""

from collections.abc import Callable, Sequence

from passdown.activity.trail import Trail
from passdown.base.project import Project
from passdown.store.event import Event
from passdown.store.log import Log


class ViewKeeper:
    def __init__(
        self, project: Project, trail: Trail, spell: Callable[[str], str], erase: Callable[[str], None]
    ) -> None:
        """`erase` takes a forgotten text out of what the layers above keep."""
        self._project, self._trail, self._spell, self._erase = project, trail, spell, erase

    def project(self, log: Log, subject: str, new: Sequence[Event], first: bool) -> None:
        from passdown.memory.views import project

        project(log, subject, new, first, self._spell)

    def erase_copies(self, log: Log, subject: str) -> None:
        from passdown.memory.forgetting import erase_copies

        erase_copies(log, subject, self._project, self._trail, self._erase)
