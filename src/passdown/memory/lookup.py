"""From what someone typed to an id."""

from passdown.base.errors import AmbiguousId, Conflict, InvalidInput, NotFound
from passdown.base.strings import clip
from passdown.base.values import whole
from passdown.memory import note
from passdown.memory.workspace import Workspace
from passdown.store import notes as note_view
from passdown.store import tasks as task_view
from passdown.store.log import Log

_SHOWN = 5


class LinkedNote(Conflict):
    """The id is that of a note which another project keeps."""


def _given(name: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InvalidInput("the id is empty")
    return whole(name.strip()[:200])


def note_ids(log: Log, name: str) -> list[str]:
    prefix = _given(name).lower()
    return [id for id in note_view.ids_from(log.db, prefix, _SHOWN + 1) if id.startswith(prefix)]


def task_ids(log: Log, name: str) -> list[str]:
    """An id, else the one open task with that feature name, else every task that it could mean."""
    name = _given(name)
    if task_view.statuses(log.db, [name]):
        return [name]
    found = task_view.named(log.db, name)
    featured = [id for id, feature, status in found if feature == name and status in task_view.OPEN]
    return featured if len(featured) == 1 else [id for id, _, _ in found]


def _describe(log: Log, id: str) -> str:
    found = note_view.get(log.db, id)
    return f"{id} ({clip(note.from_view(found[2]).text, 40)})" if found else id


def only(log: Log, name: str, ids: list[str], what: str) -> str:
    if len(ids) == 1:
        return ids[0]
    if ids:
        listed = ", ".join(_describe(log, id) for id in ids[:_SHOWN]) + (", …" if len(ids) > _SHOWN else "")
        raise AmbiguousId(f"{name!r} is ambiguous; it could be {listed}")
    import difflib

    name = _given(name)
    known = task_view.ids(log.db, open_only=False, limit=5000) if "task" in what else []
    near = [id for id in known if name.lower() in id.lower()] or difflib.get_close_matches(name, known, 3, 0.6)
    if "note" in what and len(name) >= 4:
        prefixes = {id[: len(name)]: id for id in note_view.ids_from(log.db, name[:2].lower(), 2000)}
        near += [prefixes[prefix] for prefix in difflib.get_close_matches(name, prefixes, 3, 0.7)]
    hint = f"; did you mean {', '.join(_describe(log, id) for id in near[:_SHOWN])}?" if near else ""
    raise NotFound(f"no {what} has the id {name!r}{hint}")


def linked_notes(workspace: Workspace, name: str) -> dict[str, note.Note]:
    if not workspace.project.has_links:
        return {}
    from passdown.memory import linked

    return {found.id: found for found in linked.starting_with(workspace, _given(name).lower(), _SHOWN + 1)}


def only_own(workspace: Workspace, name: str, ids: list[str], what: str) -> str:
    """Like `only`, where the name may also mean a linked note, which nothing here may change."""
    theirs = {} if name in ids else linked_notes(workspace, name)
    if (id := only(workspace.log, name, [*ids, *theirs], what)) in theirs:
        from passdown.memory.linked import address_of

        source = theirs[id].source or ""
        where = address.shown if (address := address_of(workspace.project, source)) else "its source"
        raise LinkedNote(
            f"{id[:8]} lives in the linked memory {source}, and is read-only here. Change it in {where} and run "
            "`passdown sync`, or record a note of this project's own, which comes first"
        )
    return id


def note_id(workspace: Workspace, name: str) -> str:
    return only_own(workspace, name, note_ids(workspace.log, name), "note")


def task_id(log: Log, name: str) -> str:
    return only(log, name, task_ids(log, name), "task")
