"""Work that a hook, a kill or another clone left unfinished."""

from passdown.base.errors import StoreError
from passdown.base.strings import count
from passdown.memory.notes import remembering
from passdown.memory.workspace import Workspace
from passdown.store.log import UNREPAIRED, UNSCRUBBED


def finish(workspace: Workspace, wait: float | None) -> None:
    """What cannot be done now is told, and left for a later command."""
    log = workspace.log
    try:
        if log.get(UNSCRUBBED):
            log.scrub(wait)
    except StoreError as error:
        workspace.tell(f"forgotten text may still be in the store's files, until a later command erases it: {error}")
    try:
        if remembering.due(workspace) and not log.unreachable:
            remembering.take_in(workspace, wait)
        if workspace.has_mail and not log.unreachable:
            from passdown.memory.upkeep import outbox

            outbox.take_in(workspace)
        if log.get(UNREPAIRED) and not log.unreachable:
            from passdown.memory.upkeep.repair import repair

            with workspace.write(wait):
                repair(workspace)
    except StoreError as error:
        if remembering.due(workspace):
            workspace.tell(str(error))
    if waiting := remembering.due(workspace):
        workspace.tell(f"{count(len(waiting), 'note')} from `remember:` will be stored as soon as that is possible")
