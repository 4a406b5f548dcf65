"""`remember:`, which is on disk before anything that could fail or hang is tried."""

import os
from collections.abc import Callable

from passdown.activity.activity import Reply
from passdown.base import background, faults
from passdown.base.clock import stamp
from passdown.base.errors import PassdownError
from passdown.base.project import Project
from passdown.base.strings import clip
from passdown.brief.quoting import wrapped
from passdown.harnesses import registry
from passdown.live.calls import Calls
from passdown.memory.intake import Intake
from passdown.memory.notes import remembering
from passdown.memory.workspace import Workspace
from passdown.provenance.identity import Signals, author_of
from passdown.store import spool

_ONCE = "Confirm that briefly; do not store it again."


def refusal(error: Exception) -> Reply:
    said = f"Passdown did NOT store that: {error}"
    return Reply(wrapped([f"{said}. Tell the user."]), said)


def _spooled(project: Project, calls: Calls, harness: str, text: str) -> spool.Spooled:
    name = registry.get(harness).name
    author, source = author_of(Signals(name, person=True), os.environ)
    entry = spool.Spooled(
        id=os.urandom(8).hex(),
        text=Intake(project, calls.tell).text(text, "the note's text"),
        at=stamp(),
        branch=project.branch,
        provenance={"author": author, "author_source": source, "harness": name},
        for_server=bool(os.environ.get("PASSDOWN_URL")),
    )
    spool.put(project, entry)
    return entry


def remember(
    project: Project,
    shared: Callable[[], Workspace],
    calls: Calls,
    harness: str,
    text: str,
    meanwhile: Callable[[Reply], None],
) -> tuple[Reply, str | None]:
    """The answer, and the note's id once it is in the history."""
    try:
        entry = _spooled(project, calls, harness, text)
    except (PassdownError, OSError) as error:
        return refusal(error), None

    def reply(context: str, notice: str) -> Reply:
        told = "".join(f" ({said})" for said in calls.notices)
        return Reply(wrapped([f"{context}{told}. {_ONCE}"]), f"Passdown: {notice}{told}")

    def kept(cause: str) -> Reply:
        later = f"on this machine, and will store it as soon as it can: {cause}"
        return reply(f"Passdown has kept the user's note {later}", f'kept "{clip(entry.text, 80)}" {later}')

    meanwhile(kept("the store is busy"))
    try:
        workspace = shared().cached()
        for fault in workspace.settings.faults.values():
            calls.tell(fault)
        note = remembering.take_in(workspace, own=entry.id).get(entry.id) or remembering.as_note(entry)
    except (PassdownError, OSError) as error:
        meanwhile(
            answer := kept(str(error).removesuffix(". Nothing was written").removesuffix("; nothing was written"))
        )
        faults.record(project, harness, f"a `remember:` waits in the spool: {error}")
        background.start(project.root, "sync", "--chores")
        return answer, None
    stored = f"Passdown has stored the user's note as {note.short_id}"
    meanwhile(answer := reply(stored, f'remembered "{clip(note.text, 80)}" as {note.short_id}'))
    return answer, note.id
