"""Who did what, and why."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import NamedTuple

from passdown.base.clock import DAY
from passdown.base.dates import read_since
from passdown.base.errors import NotFound
from passdown.base.strings import clip
from passdown.base.values import Json, as_dict, as_text, whole
from passdown.memory import lookup, undoing
from passdown.memory.note import OPEN, Note, from_view
from passdown.memory.notes.staleness import Tree
from passdown.memory.notes.writing import Notes
from passdown.memory.task import Task
from passdown.memory.tasks.writing import Tasks
from passdown.memory.workspace import Workspace
from passdown.provenance import analysis
from passdown.provenance.analysis import Episode
from passdown.store import notes as note_view
from passdown.store.event import FORGOTTEN, Event, unseal


class Story(NamedTuple):
    """A task's events include those of its notes."""

    subject: Note | Task
    events: list[Event]
    stale: str | None = None


def _change_of(data: Json) -> str:
    """What a change did to a note."""
    fields, added, dropped = (as_dict(data.get(part)) for part in ("set", "put", "drop"))
    merged = ", ".join(id[:8] for id in as_dict(added.get("supersedes")).values())
    did = {
        f"merged {merged} into": merged,
        "reopened" if fields.get("status") == OPEN else "resolved": "status" in fields,
        "restored": "superseded_by" in dropped,
        "unmerged": "supersedes" in dropped,
        "pinned" if fields.get("pinned") else "unpinned": "pinned" in fields,
        "changed the trigger of" if fields.get("trigger") else "took the trigger from": "trigger" in fields,
        "confirmed": fields.get("confirmed_at") or fields.get("checked_at"),
        "changed the files of": "files" in added or "files" in dropped,
        "changed the reason for": "why" in fields,
        "taught again": "taught" in added,
    }
    return next((verb for verb, applies in did.items() if applies), "changed")


class History:
    def __init__(self, workspace: Workspace, personal: Workspace, harness_name: Callable[[str], str]) -> None:
        self._workspace, self._personal, self._harness_name = workspace, personal, harness_name

    def events(self) -> Iterator[Event]:
        """Every event, in the order that it arrived here."""
        return map(unseal, self._workspace.current.stored())

    def version(self) -> int:
        """Grows whenever the history does."""
        return self._workspace.current.last_seq()

    def personal_version(self) -> int:
        return self._personal.log.last_seq()

    def log(
        self,
        *,
        task: str | None = None,
        role: str | None = None,
        harness: str | None = None,
        model: str | None = None,
        episode: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Event]:
        """The latest first. `role` is a provenance role or a team role; `model` may be part of a name."""
        log = self._workspace.current
        subjects = self._subjects(lookup.task_id(log, task)) if task else None
        role = role and "-".join(role.lower().replace("_", " ").split())
        of_role = (
            {f"role:{role}", *(f"note:{id}" for id in note_view.ids_where(log.db, "role", role))} if role else set()
        )
        end = read_since(until) + (DAY - 0.001 if len(until.strip()) == 10 else 0) if until else float("inf")
        name = harness and self._harness_name(harness.lower())

        def wanted(event: Event) -> bool:
            who = event.provenance
            return (
                (not role or event.subject in of_role or analysis.observed(who, "role") == role)
                and (not name or who.get("harness") == name)
                and (not model or model.lower() in (analysis.observed(who, "model") or "").lower())
                and (not episode or analysis.episode_key(event)[1] == episode)
            )

        found = filter(wanted, log.newest(subjects, read_since(since) if since else float("-inf"), end))
        return list(islice(found, offset, offset + limit if limit else None))

    def _subjects(self, task_id: str) -> list[str]:
        return [
            f"task:{task_id}",
            *(f"note:{id}" for id in note_view.ids_where(self._workspace.log.db, "task", task_id)),
        ]

    def episodes(self) -> list[Episode]:
        return analysis.group_by_episode(event._replace(data=None) for event in self.events())

    def coverage(self, minimum_coverage: float = 0.8, minimum_entries: int = 5) -> Json:
        events = analysis.work_entries(event._replace(data=None) for event in self.events())
        return {
            "entries": len(events),
            "provenance": analysis.summarize_provenance(events),
            "model_provenance": analysis.summarize_models(events),
            "attribution": analysis.evaluate_coverage(events, minimum_coverage, minimum_entries),
        }

    def locate(self, id: str) -> tuple[Workspace, str, str]:
        """Where a note or task is kept, which of the two it is, and its whole id."""
        log = self._workspace.current
        tasks = lookup.task_ids(log, id)
        found = dict.fromkeys(tasks, (self._workspace, "task"))
        if id not in tasks:
            found |= {
                name: (workspace, "note")
                for workspace in (self._personal, self._workspace)
                for name in lookup.note_ids(workspace.log, id)
            }
        if not found and any(log.is_forgotten(whole(f"{kind}:{id}")) for kind in ("note", "task")):
            raise NotFound(f"{id} was forgotten")
        name = lookup.only_own(self._workspace, id, list(found), "note or task")
        return *found[name], name

    def story(self, id: str) -> Story:
        workspace, kind, name = self.locate(id)
        if kind == "task":
            return Story(Tasks(workspace).get(name), self.log(task=name)[::-1])
        note = Notes(workspace, personal=workspace is self._personal).get(name)
        return Story(
            note, workspace.log.events_of(f"note:{name}"), Tree.of(self._workspace).staleness(note, with_commit=True)
        )

    def _note(self, id: str) -> Note | None:
        found = note_view.get(self._workspace.log.db, id) or note_view.get(self._personal.log.db, id)
        return from_view(found[2]) if found else lookup.linked_notes(self._workspace, id).get(id)

    def describe(self, event: Event) -> str:
        """What an event did, in a line."""
        data, (kind, _, name) = event.data or {}, event.subject.partition(":")
        if event.type == FORGOTTEN or event.data is None:
            return "forgotten" if event.type == FORGOTTEN else "(its text was forgotten)"
        if "op" in data:
            return clip(": ".join(filter(None, (str(data["op"]).replace("_", " "), as_text(data.get("message"))))), 160)
        fields = {**as_dict(data.get("init")), **as_dict(data.get("set"))}
        verb = event.type.partition(".")[2]
        if kind == "note" and (note := self._note(name)):
            why, verb = as_text(fields.get("resolution")), _change_of(data) if verb == "changed" else verb
            return clip(
                (
                    f"{'' if verb == 'added' else verb + ' '}{note.kind}: {clip(note.text, 120)}"
                    f"{f' ({why})' if why else ''}"
                ),
                220,
            )
        if claim := as_dict(data.get("claim")):
            return (
                f"{'taken over' if claim.get('over') else verb} {'by ' + claim['name'] if claim.get('name') else ''}"
            ).strip()
        if "request" in fields and verb in ("created", "started"):
            return clip(f"{verb}: {fields['request']}", 160)
        changes = [
            f"{field} = {value}" for field, value in fields.items() if field not in ("imported", "anchors", "workflow")
        ]
        for sign, part in (("+", "put"), ("-", "drop")):
            for collection, entries in as_dict(data.get(part)).items():
                texts = [value for value in as_dict(entries).values() if isinstance(value, str)]
                if collection == "steps":
                    changes += [
                        f"step {number} {as_dict(step).get('status', 'reopened')}" for number, step in entries.items()
                    ]
                elif collection == "done":
                    criteria = self._workspace.state(event.subject).entries("criteria")
                    changes += (
                        f'{"ticked" if done is True else "unticked"} "{clip(criteria.get(key, "a criterion"), 80)}"'
                        for key, done in entries.items()
                    )
                elif collection not in ("imports", "spelling", "header"):
                    changes.append(f"{sign}{collection.replace('_', ' ')} {', '.join(texts)}".strip())
        return clip("; ".join(changes) or event.type, 160)

    def recording(self, *, personal: bool = False) -> AbstractContextManager[list[str]]:
        """The block is one write. Afterwards the list holds what `undo` takes."""
        return undoing.recording(self._personal if personal else self._workspace)

    def undo(self, events: Sequence[str]) -> None:
        """Take back what these events changed, but not what anyone has changed since."""
        homes = [each for each in (self._workspace, self._personal) if any(map(each.current.subject_of, events))]
        if not homes:
            raise NotFound("there is no such change to undo")
        undoing.undo(homes[0], events, undoing.UNDONE)

    def is_personal(self, id: str) -> bool:
        """Whether only the user's own store has such a note."""
        return not lookup.note_ids(self._workspace.current, id) and bool(lookup.note_ids(self._personal.log, id))
