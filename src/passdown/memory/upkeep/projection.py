"""What follows from an event for the views and the local caches. It loads nothing until one arrives."""

from collections.abc import Callable

from passdown.activity.trail import Trail
from passdown.base.project import Project
from passdown.memory.projection import Views
from passdown.store.log import Log


class ProjectViews(Views):
    def __init__(
        self, project: Project, trail: Trail, spell: Callable[[str], str], erase: Callable[[str], None]
    ) -> None:
        """`erase` takes a forgotten text out of what the layers above keep."""
        super().__init__(spell)
        self._project, self._trail, self._erase = project, trail, erase

    def erase_copies(self, log: Log, subject: str) -> None:
        from passdown.memory.upkeep.forgetting import erase_copies

        erase_copies(log, subject, self._project, self._trail, self._erase)

    def erase_elsewhere(self, log: Log) -> None:
        from passdown.memory.upkeep.residence import forget_in_the_others

        forget_in_the_others(self._project, log, lambda path: Log(path, Views(self.spell), log.warn, wait=5))
