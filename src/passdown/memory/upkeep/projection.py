"""What follows from an event for the views and the local caches. It loads nothing until one arrives."""

from collections.abc import Callable

from passdown.base.project import Project
from passdown.memory.projection import Views
from passdown.store.log import Log


class ProjectViews(Views):
    def __init__(self, project: Project, spell: Callable[[str], str]) -> None:
        super().__init__(spell)
        self._project = project

    def erase_copies(self, log: Log, subject: str) -> None:
        from passdown.memory.upkeep.forgetting import keep_out

        keep_out(log, subject, self._project)

    def erase_elsewhere(self, log: Log) -> None:
        from passdown.memory.upkeep.residence import forget_in_the_others

        forget_in_the_others(self._project, log, lambda path: Log(path, Views(self.spell), log.warn, wait=5))
