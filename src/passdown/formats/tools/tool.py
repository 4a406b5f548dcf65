"""What an import needs to know of another tool."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from passdown.base.project import Project
from passdown.memory.workspace import Workspace


class Tool(ABC):
    format: str  # as `Imported.format` gives it
    title: str  # for people, as in "Found Beads' issues"

    @abstractmethod
    def left_in(self, project: Project) -> Sequence[str]:
        """The files in its usual places that hold something of this project."""

    @abstractmethod
    def recognises(self, path: str) -> bool:
        """Asked of every file in a folder that is imported, so it looks at little, and raises nothing."""

    def takes_unnamed(self, project: Project, path: str) -> bool:
        """Whether a file that it recognises comes with the folder around it."""
        return True

    @abstractmethod
    def take_in(self, workspace: Workspace, path: str) -> int:
        """Returns how many events it took. It is called inside a write, and changes nothing but the history."""

    def add_to_past(self, workspace: Workspace, path: str, *, dry_run: bool) -> int:
        """Returns how many conversations were new. It is called once the write is committed."""
        return 0
