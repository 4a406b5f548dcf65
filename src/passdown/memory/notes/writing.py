"""Recording and changing notes."""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterable, Sequence

from passdown.base.clock import stamp
from passdown.base.errors import Conflict, InvalidInput
from passdown.base.strings import clip
from passdown.base.values import Json, as_dict, key_of
from passdown.code.claims import holds
from passdown.memory import lookup
from passdown.memory.claims import Claims
from passdown.memory.note import (
    DEAD_ENDS,
    OPEN,
    TRIED,
    Note,
    Teacher,
    fingerprint,
    from_state,
    from_view,
    kind_name,
    kind_word,
    paths_of,
)
from passdown.memory.notes.inheriting import inheriting, reasons
from passdown.memory.notes.moves import names_in
from passdown.memory.notes.staleness import Tree
from passdown.memory.record import Delta, item_key
from passdown.memory.trigger import Trigger, checked
from passdown.memory.workspace import Workspace, role_name
from passdown.store import notes as view
from passdown.store.event import Draft

_INITIAL = ("kind", "text", "why", "task", "role", "to", "branch", "command", "origin", "resolution", "author")


def _add_teachers(delta: Delta, teachers: Iterable[Teacher]) -> None:
    for teacher in sorted(teachers, key=lambda each: each.times):
        delta.put("taught", key_of(teacher.name), teacher._asdict())


def creation(note: Note) -> Json:
    delta = Delta()
    delta.init(
        **{name: getattr(note, name) for name in _INITIAL}, pinned=note.pinned or None, anchors=note.anchors or None
    )
    delta.init(trigger=note.trigger and note.trigger.to_json())
    _add_teachers(delta, note.taught)
    if not note.is_open:
        delta.init(status="resolved")
    delta.add("files", note.files)
    delta.add("supersedes", note.supersedes)
    return delta.data


def resolution(note_id: str, why: str | None) -> Draft:
    return Draft("note.resolved", f"note:{note_id}", {"set": {"status": "resolved", "resolution": why}})


_RULES = ("constraint", "exclusion")


class Notes:
    def __init__(self, workspace: Workspace, *, personal: bool = False) -> None:
        self._workspace = workspace
        self._personal = personal

    def add(
        self,
        kind: str,
        text: str,
        *,
        why: str | None = None,
        task: str | None = None,
        role: str | None = None,
        files: Iterable[str] = (),
        supersedes: str | Iterable[str] | None = None,
        pinned: bool = False,
        to: str | None = None,
        command: str | None = None,
        origin: str | None = None,
        standing: bool = False,
        trigger: Trigger | None = None,
        taught: Sequence[Teacher] = (),
    ) -> Note:
        """Record a note. A repeat adds to the note that is there, and opens it again if it was resolved.

        The task defaults to the one that the caller focused or claimed, and the role to the caller's. An empty
        string means none. A correction keeps the pin, receiver, command, trigger and files of what it supersedes,
        unless it gives its own; an empty list of files means none, and so does an empty trigger. A `standing` note is
        of no branch, and by default of no task
        or role.
        """
        workspace = self._workspace
        paths, tied = self._with_symbols(files)
        note = Note(
            os.urandom(8).hex(),
            kind_name(kind),
            workspace.accept.text(text, "the note's text"),
            why=workspace.accept.optional(why, "the reason"),
            role=role_name(role) if role else None,
            files=paths,
            pinned=pinned,
            to=role_name(to) if to else None,
            command=workspace.accept.optional(command, "the command"),
            origin=workspace.accept.optional(origin, "the origin"),
            resolution=TRIED if kind_word(kind) in DEAD_ENDS else None,
            trigger=trigger and checked(trigger),
            taught=taught,
            created_at=min((each.at for each in taught), default=""),
        )
        found = (
            {} if paths or self._personal else Tree(workspace.project.root, {}, workspace).anchors(note)
        )  # it may take git
        with workspace.write():
            old = [self.get(id) for id in ([supersedes] if isinstance(supersedes, str) else supersedes or ())]
            task, role = (task or "", role or "") if standing else (task, role)
            task = "" if task is None and note.trigger and not old else task  # it would stop acting with the task
            note = self._placed(inheriting(note, old, files=files != []), task, role, old)
            note = note._replace(branch=None) if standing else note
            note = (
                note
                if self._personal
                else note._replace(anchors=Tree(workspace.project.root).anchors(note, tied) if note.files else found)
            )
            note = note._replace(trigger=None) if trigger == Trigger() else note
            kept = self._record(note._replace(supersedes=[replaced.id for replaced in old]))
        if kept.id != note.id:
            workspace.tell(f"it repeats {kept.short_id}, so no second note was made")
        self._mind_files(trigger, paths, taught)
        return self._with_similar(kept, is_correction=bool(old))

    def _mind_files(self, trigger: Trigger | None, files: Sequence[str], taught: Sequence[Teacher]) -> None:
        """Only for whoever chose them: a learned rule's files say what it is about."""
        if trigger and trigger.ignores_files and files and not taught:
            self._workspace.tell("a command or a failure names no file, so this trigger acts whatever the files")

    def _placed(self, note: Note, task: str | None, role: str | None, old: builtins.list[Note]) -> Note:
        workspace = self._workspace
        if self._personal:
            return note
        if task is None:
            task = old[0].task if old else Claims(workspace).workset().in_hand
        elif task:
            task = lookup.task_id(workspace.log, task)
        handoff = next((replaced for replaced in old if replaced.kind == note.kind == "handoff"), None)
        usual_role = handoff.role if handoff else workspace.caller().role or (old[0].role if old else None)
        # A cloud agent's note reaches the team only when its branch has been merged.
        branch = None if workspace.project.is_visited else workspace.project.branch
        # A rule that is put right on a branch is put right wherever it held.
        heir_of = handoff or next((each for each in old if each.kind == note.kind and note.kind in _RULES), None)
        return note._replace(
            task=task or None,
            role=usual_role if role is None else note.role,
            branch=heir_of.branch if heir_of else branch,
        )

    def _with_symbols(self, files: Iterable[str]) -> tuple[builtins.list[str], dict[str, builtins.list[str]]]:
        """The paths, and the symbols of those that are given as `PATH:SYMBOL`."""
        tree, tied = Tree(self._workspace.project.root), dict[str, builtins.list[str]]()
        paths = []
        for given in self._workspace.accept.texts(files, "a file's path"):
            name, _, symbol = given.rpartition(":")
            symbol = symbol.removesuffix("()").rpartition(".")[2]
            placed = self._workspace.accept.paths([name])[0] if name.strip() and symbol.isidentifier() else ""
            if placed and (text := tree.content(placed)):
                if not holds(text, symbol):
                    raise InvalidInput(f"{placed} has no {symbol}")
                tied.setdefault(placed, []).append(symbol)
            paths += [placed] if placed in tied else self._workspace.accept.paths([given])
        return [*dict.fromkeys(paths)] if tied else paths, tied

    def take_in(self, note: Note, provenance: Json | None) -> Note:
        """For the spool: a note that was accepted earlier, and has its id and time."""
        with self._workspace.write():
            return self._record(note, provenance)

    def _record(self, note: Note, provenance: Json | None = None) -> Note:
        workspace = self._workspace
        alike = (from_view(row[2]) for row in view.alike(workspace.log.db, fingerprint(note)))
        repeats = [n for n in alike if n.status != "superseded" and n.id not in note.supersedes]
        if note.kind == "handoff":
            repeats = [n for n in repeats if n.branch == note.branch and n.is_open]
        if repeat := min(repeats, key=lambda n: not n.is_open, default=None):
            note = note._replace(id=repeat.id)
            draft = self._repetition(note, repeat)
        else:
            draft = Draft("note.added", f"note:{note.id}", creation(note), note.created_at or None)
        workspace.append(draft._replace(provenance=provenance) if draft.data else draft)
        self._supersede(note)
        return self.get(note.id)

    def _supersede(self, note: Note) -> None:
        for id in note.supersedes:
            delta = Delta(self._workspace.state(f"note:{id}"))
            delta.add("superseded_by", [note.id])
            self._workspace.append(Draft("note.superseded", f"note:{id}", delta.data), bookkeeping=True)

    def _repetition(self, note: Note, repeat: Note) -> Draft:
        delta = Delta(self._workspace.state(f"note:{note.id}"))
        if why := reasons(repeat.why, note.why):
            delta.set("why", why)
        for name in ("pinned", "command", "origin", "resolution"):
            if value := getattr(note, name):
                delta.set(name, value)
        if note.trigger:
            delta.set("trigger", note.trigger.to_json())
        _add_teachers(delta, note.taught)
        if note.anchors:
            delta.set("anchors", {**repeat.anchors, **note.anchors})
        delta.add("files", note.files)
        delta.add("supersedes", note.supersedes)
        if repeat.is_open:
            return Draft("note.changed", f"note:{note.id}", delta.data)
        delta.set("status", OPEN)
        self._workspace.tell(f"{repeat.short_id} had been resolved, and is open again")
        return Draft("note.reopened", f"note:{note.id}", delta.data)

    def _with_similar(self, note: Note, *, is_correction: bool) -> Note:
        workspace, advice = self._workspace, "If the new one replaces it, record it again with supersedes"
        rivals = workspace.index.rivals(workspace.log.db, note) if note.kind in ("decision", "constraint") else []
        is_new_decision = note.kind == "decision" and not is_correction
        close = workspace.index.close_decisions(workspace.log.db, note) if is_new_decision else []
        for other in dict.fromkeys([each.id for each in (*rivals, *close)]):
            how = "disagrees with" if any(each.id == other for each in rivals) else "close to"
            held = self.get(other)
            said = f'{how} the open {held.kind} {held.short_id} "{clip(held.text, 160)}"'
            workspace.tell(f"{said}. {advice} {held.short_id}")
        return note._replace(similar=[other.id for other in close]) if close else note

    def _read(self, found: Sequence[view.Found]) -> builtins.list[Note]:
        notes = [from_view(row[2]) for row in found]
        rules = view.of_rules(self._workspace.log.db, (note.id for note in notes))
        notes = [
            (note.id in rules and from_state(note.id, self._workspace.state(f"note:{note.id}"))) or note
            for note in notes
        ]
        return [note._replace(personal=True) for note in notes] if self._personal else notes

    def get(self, id: str) -> Note:
        found = view.get(self._workspace.current.db, lookup.note_id(self._workspace, id))
        assert found is not None
        return self._read([found])[0]

    def list(
        self,
        *,
        kind: str | None = None,
        task: str | None = None,
        role: str | None = None,
        all: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> builtins.list[Note]:
        """Open notes, or all, the most recently recorded first."""
        log = self._workspace.current
        where = view.filters(
            kind=kind and kind_name(kind),
            task=task and lookup.task_id(log, task),
            role=role and role_name(role),
            open_only=not all,
        )
        return self._read(view.select(log.db, where, limit, offset))

    def counts(self) -> dict[str, int]:
        """How many notes of each kind are open."""
        return view.open_counts(self._workspace.current.db)

    def resolve(self, id: str, why: str | None = None) -> Note:
        why = self._workspace.accept.optional(why, "the reason")
        with self._workspace.write():
            note = self.get(id)
            if note.status == "superseded":
                raise Conflict(
                    f"{note.short_id} was superseded by {', '.join(note.superseded_by)}; resolve that instead"
                )
            if note.is_open or (why and why != note.resolution):
                self._workspace.append(resolution(note.id, why))
            return self.get(note.id)

    def reopen(self, id: str) -> Note:
        """Put a resolved note back into briefs."""
        workspace = self._workspace
        with workspace.write():
            if (note := self.get(id)).status == "superseded":
                raise Conflict(
                    f"{note.short_id} was superseded by {', '.join(note.superseded_by)}; correct that instead"
                )
            if not note.is_open:
                first = as_dict((workspace.log.events_of(f"note:{note.id}")[0].data or {}).get("init"))
                outcome = TRIED if first.get("resolution") == TRIED else None
                workspace.append(
                    Draft("note.reopened", f"note:{note.id}", {"set": {"status": OPEN, "resolution": outcome}})
                )
            return self.get(note.id)

    def withdraw(self, id: str, why: str) -> Note:
        """Resolve a note that should not have been recorded. What it superseded holds again."""
        workspace = self._workspace
        with workspace.write():
            note = self.resolve(id, why)
            own = Delta(workspace.state(f"note:{note.id}"))
            own.replace("supersedes", [])
            workspace.append(Draft("note.changed", f"note:{note.id}", own.data), bookkeeping=True)
            for subject in (f"note:{old}" for old in note.supersedes):
                (delta := Delta(workspace.state(subject))).drop("superseded_by", item_key(note.id))
                workspace.append(Draft("note.changed", subject, delta.data), bookkeeping=True)
            return self.get(note.id)

    def arm(
        self, id: str, trigger: Trigger | None, *, files: Iterable[str] | None = None, taught: Sequence[Teacher] = ()
    ) -> Note:
        """Give a note this trigger, or none, in place of its own; likewise the files, if any are given."""
        workspace, trigger = self._workspace, trigger and checked(trigger)
        with workspace.write():
            note = self.get(id)
            delta = Delta(workspace.state(f"note:{note.id}"))
            if trigger != note.trigger:
                delta.set("trigger", trigger and trigger.to_json())
            if files is not None:
                delta.replace("files", paths := [*workspace.accept.paths(files)])
                self._mind_files(trigger, paths, taught)
            _add_teachers(delta, taught)
            workspace.append(Draft("note.changed", f"note:{note.id}", delta.data))
            return self.get(note.id)

    def pin(self, id: str, pinned: bool = True) -> Note:
        """A pinned note is in every brief, ahead of all but the handoff, the task and exclusions."""
        return self._change(id, pinned=pinned)

    def confirm(self, id: str, *, files: Iterable[str] | None = None, beside_others: bool = True) -> Note:
        """Say that a note still holds for the code as it is now, or for these files in place of its own.

        With `beside_others`, also that it holds beside the notes that it seems to repeat or to contradict.
        """
        given, tied = (None, {}) if files is None else self._with_symbols(files)
        tree = Tree.of(workspace := self._workspace)
        with workspace.write():
            note = self.get(id)
            note = tree.followed(note) if given is None else note._replace(files=given)
            held = [name for path in note.anchors for name in names_in(note, path)]
            delta = Delta(workspace.state(f"note:{note.id}"))
            delta.replace("files", [*note.files])
            delta.set("anchors", tree.anchors(note, tied if given else dict.fromkeys(note.files, held)))
            # `both_hold` asks whether it was confirmed after the other was written, in older clones too.
            delta.set("confirmed_at", stamp() if beside_others else note.confirmed_at or note.created_at)
            delta.set("checked_at", None if beside_others else stamp())
            workspace.append(Draft("note.changed", f"note:{note.id}", delta.data))
            note = self.get(note.id)
        from passdown.memory.notes import usage

        usage.confirmed(self._workspace.project, note.id)
        return note

    def keep_apart(self, id: str) -> Note:
        """Say only that it holds beside the notes that it seems to repeat or to contradict."""
        return self._change(id, confirmed_at=stamp())

    def merge(self, keep: str, *others: str) -> Note:
        """Let one open note supersede others that repeat it. It takes over their pins, reasons and files."""
        with self._workspace.write():
            note, old = self.get(keep), [self.get(other) for other in others]
            if not note.is_open or not old or note.id in {replaced.id for replaced in old}:
                raise Conflict("a merge needs an open note to keep, and at least one other note")
            if note.kind != "exclusion" and any(each.kind == "exclusion" and each.is_open for each in old):
                raise Conflict("a merge into another kind would lift the exclusion; keep the exclusion instead")
            # An exclusion with no files names its paths in its text, and those must go on counting.
            spelled = any(paths_of(each) != paths_of(note) for each in old)
            named = (each.files or (paths_of(each) if spelled else ()) for each in (note, *old))
            files = [path for paths in named for path in paths]
            merged = inheriting(note._replace(files=files), old, files=True)._replace(
                why=reasons(note.why, *(each.why for each in old)), supersedes=[each.id for each in old]
            )
            self._workspace.append(self._repetition(merged, note))
            self._supersede(merged)
            return self.get(note.id)

    def _change(self, id: str, **fields: object) -> Note:
        with self._workspace.write():
            note = self.get(id)
            delta = Delta(self._workspace.state(f"note:{note.id}"))
            for name, value in fields.items():
                delta.set(name, value)
            self._workspace.append(Draft("note.changed", f"note:{note.id}", delta.data))
            return self.get(note.id)
