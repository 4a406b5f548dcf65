"""`forget` for anything with an id. A conversation is kept in the past, the trail, reflection and the inbox."""

from passdown.base.errors import NotFound
from passdown.memory.history import History
from passdown.memory.notes import proposals
from passdown.memory.upkeep import forgetting
from passdown.memory.workspace import Workspace
from passdown.past.archive import Archive
from passdown.reflect.reflection import Reflection


def forget(workspace: Workspace, history: History, id: str) -> list[str]:
    try:
        return forgetting.forget(*history.locate(id))
    except NotFound:
        if proposal := proposals.named(workspace, id):
            proposals.forget(workspace.project, proposal.id)
            for source in dict.fromkeys(each.conversation[:8] for each in proposal.evidence):
                workspace.tell(f"the conversation that it came from remains: `passdown forget {source}` erases it")
            return [proposal.id]
        archive = Archive(workspace)
        if (row := archive.forget(id)) is None and archive.is_on:
            archive.update()  # it may be the conversation that has just ended
            row = archive.forget(id)
        if row is None:
            raise
    workspace.trail.told.blank()
    if row.kind == "conversation":
        workspace.trail.drop(row.instance or "")
        Reflection(workspace).cache.drop(row.id)
        proposals.erase_conversation(workspace.project, row.id)
    holder = {"commit": "git", "conversation": "the harness's own transcript", "document": "the work tree"}[row.kind]
    workspace.tell(f"Passdown will not index that {row.kind} again; {holder} still has it")
    return [row.id]
