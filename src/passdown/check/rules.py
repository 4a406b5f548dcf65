"""The rules in force: notes and proposals with a trigger. Every hook asks, so the answer is kept until a store
changes."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from passdown.base import memo
from passdown.base.errors import InvalidInput, StoreError
from passdown.base.globs import matches
from passdown.base.project import EXPORTED_RULES, INBOX, PERSONAL, user_folder
from passdown.base.values import Json, as_dict, as_text, encode
from passdown.memory.trigger import Trigger, trigger_of
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.log import Log

if TYPE_CHECKING:
    from passdown.memory.note import Note

IN_FORCE = "rules.json"
# Where a rule is kept. Any other home is a link's name.
TEAM, OWN, PROPOSED, EXPORTED = "", ":personal", ":inbox", ":exported"


class Rule(NamedTuple):
    """Its words stay in its home, and are fetched when it fires. `since` is when a person last stood by it."""

    id: str
    trigger: Trigger
    files: Sequence[str] = ()
    home: str = TEAM
    since: str = ""

    def covers(self, path: str) -> bool:
        return not self.files or any(matches(path, glob) for glob in self.files)


def _logs(workspace: Workspace) -> dict[str, str]:
    """The files of the other logs that may hold rules, by home."""
    found = {OWN: os.path.join(user_folder("data"), PERSONAL)}
    if workspace.project.has_links:
        from passdown.memory import linked

        found |= {
            name: linked.file_of(workspace.project, name, linked.COPY) for name in linked.names(workspace.project)
        }
    return found


def _version(workspace: Workspace) -> list[object]:
    exported = os.path.join(workspace.project.root, EXPORTED_RULES)
    files = (
        path + ending
        for path in (workspace.project.file(INBOX), exported, *_logs(workspace).values())
        for ending in ("", "-wal")
    )
    stats = [
        [stat.st_mtime_ns, stat.st_size] for path in files if os.path.exists(path) and (stat := os.stat(path)).st_size
    ]
    last = view.last_event(workspace.log.db)
    return [last, view.hash_at(workspace.log.db, last), stats, int(time.time() // 3600), workspace.observes]


def _opened(workspace: Workspace, path: str) -> Log:
    from passdown.memory.projection import Views

    return Log(path, Views(workspace.index.words), workspace.tell, wait=0.5)


def _note(log: Log, id: str) -> "Note | None":
    from passdown.memory.note import from_state
    from passdown.memory.record import load

    return from_state(id, load(log, f"note:{id}"))


def _of_log(log: Log, home: str, scanned: Json, known: Mapping[str, Rule]) -> Iterator[Rule]:
    """Released versions fill the view without triggers, so they are found in the events, from where that last ended."""
    seq, hash, ids = scanned.get(home) or (0, "", [])
    seq, ids = (seq, ids) if view.hash_at(log.db, seq) == hash else (0, [])
    last, changed = view.last_event(log.db), set(log.subjects_after(seq) if seq and ids else ())
    scanned[home] = last, view.hash_at(log.db, last), (ids := sorted({*ids, *view.rules_since(log.db, seq)}))
    rows = {row[0]: id for id in ids if (row := view.get(log.db, id))}
    for id in (rows[n] for n in sorted(view.kinds_in_force(log.db, rows) if rows else ())):
        if seq and f"note:{id}" not in changed and id in known and known[id].home == home:
            yield known[id]
        elif (note := _note(log, id)) and note.trigger:
            from passdown.memory.note import paths_of

            yield Rule(note.id, note.trigger, paths_of(note), home, note.updated_at)


def exported(workspace: Workspace, text: str | None = None) -> list["Note"]:
    """The rules in the repository of which this clone's history knows nothing: the work tree's, or those in `text`."""
    path = os.path.join(workspace.project.root, EXPORTED_RULES)
    if text is None and not os.path.exists(path):
        return []
    from passdown.base.files import read_text
    from passdown.formats.exported_rules import parse

    notes = parse(read_text(path) if text is None else text, EXPORTED_RULES)
    return [note for note in notes if not workspace.log.events_of(f"note:{note.id}")]


def of_exported(notes: Sequence["Note"]) -> list[Rule]:
    from passdown.memory.note import paths_of

    return [Rule(note.id, note.trigger, paths_of(note), EXPORTED) for note in notes if note.trigger]


def _found(workspace: Workspace, scanned: Json, known: Mapping[str, Rule]) -> Iterator[Rule]:
    yield from _of_log(workspace.log, TEAM, scanned, known)
    for home, path in _logs(workspace).items():
        if os.path.exists(path) and os.path.getsize(path):  # opening an empty one would make a sound store of it
            with suppress(StoreError, ValueError, TypeError), closing(_opened(workspace, path)) as log:
                yield from _of_log(log, home, scanned, known)
    try:
        yield from of_exported(exported(workspace))
    except InvalidInput as error:
        workspace.tell(f"its rules do not act: {error}")
    if os.path.exists(workspace.project.file(INBOX)):
        from passdown.memory.notes.proposals import acting

        yield from (
            Rule(each.id, each.trigger, each.files, PROPOSED, each.renewed_at)
            for each in acting(workspace)
            if each.trigger
        )


@lru_cache(4)
def _parsed(stored: str) -> tuple[Rule, ...]:
    with suppress(ValueError, TypeError):
        listed = json.loads(stored)
        return tuple(Rule(id, trigger, *rest) for id, each, *rest in listed if (trigger := trigger_of(each)))
    return ()


def in_force(workspace: Workspace) -> list[Rule]:
    """The team's first."""
    kept = memo.load(path := workspace.project.file(IN_FORCE))
    rules = _parsed(as_text(kept.get("listed")))
    if kept.get("as of") != (version := _version(workspace)):
        scanned = as_dict(kept.get("scanned"))
        found = list(_found(workspace, scanned, {rule.id: rule for rule in rules}))
        rules = tuple(reversed({rule.id: rule for rule in reversed(found)}.values()))
        listed = encode([[rule.id, rule.trigger.to_json(), *rule[2:]] for rule in rules])
        if workspace.may_recall():
            memo.save(path, {"as of": version, "scanned": scanned, "listed": listed})
    return list(rules)


def speaks_by_trigger(workspace: Workspace, trigger: Trigger | None) -> bool:
    """Such a rule is not also recited at a prompt or a file. A judged one is, where no model may be asked."""
    return trigger is not None and (trigger.has_patterns or workspace.settings.auto_check)


def armed(workspace: Workspace) -> set[str]:
    return {rule.id for rule in in_force(workspace) if speaks_by_trigger(workspace, rule.trigger)}


def as_notes(workspace: Workspace, rules: Sequence[Rule]) -> dict[str, "Note"]:
    """Their words, by id. One that has gone meanwhile is missing."""
    found: dict[str, Note | None] = {}
    for home in {rule.home for rule in rules}:
        ids = [rule.id for rule in rules if rule.home == home]
        if home == PROPOSED:
            from passdown.memory.note import Teacher
            from passdown.memory.notes.proposals import acting

            found |= {
                each.id: each.as_note()._replace(
                    author="unconfirmed", taught=[Teacher("you", each.said_at, each.support)]
                )
                for each in acting(workspace)
                if each.id in ids
            }
        elif home == EXPORTED:
            with suppress(InvalidInput):
                found |= {note.id: note for note in exported(workspace) if note.id in ids}
        elif home == TEAM:
            found |= {id: _note(workspace.log, id) for id in ids}
        else:
            with suppress(StoreError, KeyError), closing(_opened(workspace, _logs(workspace)[home])) as log:
                marks: Json = {"personal": True, "origin": None} if home == OWN else {"source": home}
                found |= {id: note._replace(**marks) for id in ids if (note := _note(log, id))}
    return {id: note for id, note in found.items() if note}
