"""The mirror as a follower of writes. It loads the formats only at a write, which most hooks never make."""

from passdown.memory.workspace import Workspace


class Mirroring:
    def before_write(self, workspace: Workspace) -> None:
        from passdown.formats.mirror import Mirror

        Mirror(workspace).take_in()

    def after_write(self, workspace: Workspace) -> None:
        from passdown.formats.mirror import Mirror

        Mirror(workspace).write_out()
