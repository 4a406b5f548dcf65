"""The index of the project's commits, conversations and decision documents."""

from passdown.past.archive import Archive, PastStatus
from passdown.past.index.updating import Progress


class Past:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def status(self) -> PastStatus:
        """What is indexed now."""
        return self._archive.status()

    def update(self, progress: Progress | None = None, *, patient: bool = True) -> PastStatus:
        """Index all that is new. Unless `patient`, it is left to another process that is already at it."""
        return self._archive.update(progress, patient=patient)

    def mark(self, id: str, *, helpful: bool = False) -> str:
        """Never quote this item unasked, or with `helpful` do so again. It can still be found. Returns its whole id."""
        return self._archive.judge(id, helpful=helpful)

    def unhelpful(self) -> set[str]:
        return self._archive.unhelpful()
