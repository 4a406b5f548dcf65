"""What follows from an event for a log's views. It loads nothing until one arrives."""

from collections.abc import Callable, Sequence

from passdown.store.event import Event
from passdown.store.log import Log


class Views:
    """A log's own views, and nothing beyond its file."""

    def __init__(self, spell: Callable[[str], str]) -> None:
        self.spell = spell

    def project(self, log: Log, subject: str, new: Sequence[Event], first: bool) -> None:
        from passdown.memory.views import project

        project(log, subject, new, first, self.spell)

    def erase_copies(self, log: Log, subject: str) -> None:
        """There are none."""

    def erase_elsewhere(self, log: Log) -> None:
        """There is nowhere else."""
