"""Links to other projects' memories: making them, refreshing their copies, and saying how they stand."""

from __future__ import annotations

import builtins
import os
import shlex
import shutil
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from passdown.base import memo
from passdown.base.address import Address, read_address, without_secrets
from passdown.base.clock import DAY, epoch, stamp
from passdown.base.errors import Conflict, InvalidInput, NotFound, PassdownError
from passdown.base.files import replace, write_file
from passdown.base.project import LINKS
from passdown.base.strings import check_name, check_text, clip, slug
from passdown.base.system import real_path
from passdown.base.values import encode
from passdown.memory import linked
from passdown.memory.linked import COPY, SOURCE, address_of, file_of
from passdown.memory.note import Note, from_view, kind_name
from passdown.memory.projection import Views
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.log import Log
from passdown.store.sqlite import exclusively

if TYPE_CHECKING:
    from passdown.memory.links.source import Chosen

MAX_LINKS, STALE_DAYS = 32, 7
_STATE, _LOCK, _SCRATCH = "state.json", "lock", "scratch"
_LOCK_WAIT = 60


class Link(NamedTuple):
    """`notes` are here. Of its other open notes, some `stay` at the source, and some are on `unmerged` branches."""

    name: str
    source: str
    state: Literal["ok", "stale", "failing"]
    refreshed_at: str | None
    notes: int
    stay: int
    unmerged: int
    problem: str | None

    @property
    def failure(self) -> str:
        return f"the link {self.name} was not refreshed: {self.problem}"


class Suggestion(NamedTuple):
    """A link that the settings name, and that is off. `command` turns it on."""

    name: str
    source: str
    command: str

    @property
    def offer(self) -> str:
        return f"The settings suggest a link, which is off. If agents should be told its notes, run `{self.command}`"


class _State(NamedTuple):
    version: str = ""
    refreshed: float = 0.0
    notes: int = 0
    stay: int = 0
    unmerged: int = 0
    problem: str = ""


def _link_name(name: str) -> str:
    """In lower case, since it names a folder."""
    return check_name(check_text(name, "the link's name").strip().lower(), "the link's name")


class Links:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._project = workspace, workspace.project

    def add(self, source: str | os.PathLike[str], name: str | None = None) -> Link:
        """Link a memory by path or git URL, and copy its notes. A source that cannot be read is not linked."""
        address = self._placed(os.fspath(source) if isinstance(source, os.PathLike) else source)
        known = self._sources()
        same = next((each for each, shown in known.items() if shown == address.shown), None)
        name = _link_name(name if name is not None else same or slug(address.last_part) or "linked")
        if same not in (None, name):
            raise Conflict(f"{address.shown} is linked already, as {same}")
        if name in known and not same:
            raise Conflict(f"{name} is a link to {known[name]}: give another --name, or `passdown unlink {name}` first")
        if not same and len(known) >= MAX_LINKS:
            raise Conflict(f"a project has at most {MAX_LINKS} links")
        before = address_of(self._project, name)
        write_file(path := file_of(self._project, name, SOURCE), address.full, private=address.full != address.shown)
        try:
            self._refresh(name, unattended=False)
        except BaseException:
            write_file(path, before.full) if before else self._erase(name)
            raise
        if self._workspace.log.upstream is None:  # hooks are at work only where there is a store
            self._workspace.log.create()
        return self._described(name)

    def _placed(self, source: str) -> Address:
        """A folder stands for its repository, by the work tree that outlasts the others."""
        from passdown.memory.links.source import project_at

        if (address := read_address(source, self._project.start)).is_url:
            return address
        theirs = project_at(address.full)
        if theirs.folder == self._project.folder or (theirs.common and theirs.common == self._project.common):
            raise InvalidInput(f"{address.shown} belongs to this project, whose notes are here already")
        return Address(project_at(theirs.main_root).root, False)

    def remove(self, name: str) -> Link:
        """End a link, and delete the copy of its notes."""
        if (name := _link_name(name)) not in (known := linked.names(self._project)):
            raise NotFound(f"there is no link named {name}; this project has {', '.join(known) or 'none'}")
        link = self._described(name)
        os.remove(file_of(self._project, name, SOURCE))
        self._erase(name)
        return link

    def _erase(self, name: str) -> None:
        shutil.rmtree(file_of(self._project, name), ignore_errors=True)
        with suppress(OSError):  # with the last link, hooks stop looking
            os.rmdir(self._project.file(LINKS))

    def list(self) -> builtins.list[Link]:
        """As of each one's last refresh. No source is asked."""
        return [self._described(name) for name in linked.names(self._project)]

    def notes(self, *, kind: str | None = None, limit: int | None = None) -> builtins.list[Note]:
        """The notes of all links, the newest first."""
        where = view.filters(kind=kind and kind_name(kind))
        found = linked.notes(self._workspace, lambda db: (from_view(row[2]) for row in view.select(db, where, None, 0)))
        return sorted(found, key=lambda note: -epoch(note.created_at))[:limit]

    def suggested(self) -> builtins.list[Suggestion]:
        """What the settings name and the user has not linked. Nothing of it is read."""
        known, found = self._sources(), []
        for spelled, source in builtins.list(self._workspace.settings.links.items())[:MAX_LINKS]:
            try:
                name, shown = _link_name(spelled), read_address(source, self._project.main_root).shown
            except InvalidInput as error:
                self._workspace.tell(f"the suggested link {clip(spelled, 40)!r} is ignored: {error}")
                continue
            if shown not in known.values() and not (name in known and real_path(shown) == known[name]):
                command = f"passdown unlink {name} && " * (name in known)
                found.append(Suggestion(name, shown, f"{command}passdown link {shlex.quote(shown)} --name {name}"))
        return found

    def refresh(self, *, unattended: bool = False) -> builtins.list[Link]:
        """Bring every copy up to date. One whose source fails is kept as it was, and its link says why.

        With `unattended`, git asks for no password.
        """
        for name in linked.names(self._project):
            try:
                self._refresh(name, unattended=unattended)
            except (PassdownError, OSError) as error:
                memo.save(
                    file_of(self._project, name, _STATE), self._state(name)._replace(problem=str(error))._asdict()
                )
        return self.list()

    def _sources(self) -> dict[str, str]:
        addresses = {name: address_of(self._project, name) for name in linked.names(self._project)}
        return {name: address.shown if address else "an unknown source" for name, address in addresses.items()}

    def _state(self, name: str) -> _State:
        kept = memo.load(file_of(self._project, name, _STATE))
        usual = _State()._asdict()
        return _State(**{key: kept[key] for key, value in usual.items() if type(kept.get(key)) is type(value)})

    def _is_sound(self, name: str) -> bool:
        """It reads the whole copy."""

        def check(copy: linked.Copy) -> bool:
            return bool(copy.db.value("PRAGMA quick_check(1)") == "ok") and all(
                from_view(row[2]) for row in view.select(copy.db, view.filters(), None, 0)
            )

        return bool(linked.read(self._workspace, name, check))

    def _described(self, name: str) -> Link:
        state = self._state(name)
        opens = linked.read(self._workspace, name, lambda copy: view.open_counts(copy.db)) is not None
        problem = state.problem or (None if opens else "its copy here cannot be read")
        return Link(
            name,
            self._sources().get(name, ""),
            "failing" if problem else "stale" if time.time() - state.refreshed > STALE_DAYS * DAY else "ok",
            stamp(state.refreshed) if state.refreshed else None,
            state.notes,
            state.stay,
            state.unmerged,
            problem,
        )

    def _refresh(self, name: str, *, unattended: bool) -> None:
        if (address := address_of(self._project, name)) is None:
            raise InvalidInput(f"its address is damaged: `passdown unlink {name}`, and link it again")
        try:
            with exclusively(file_of(self._project, name, _LOCK), 0 if unattended else _LOCK_WAIT) as held:
                if held:
                    self._renew(name, address, unattended=unattended)
                elif not unattended:
                    raise Conflict("another refresh of it is still running")
        except PassdownError as error:
            raise type(error)(without_secrets(str(error))) from None
        finally:
            if not os.path.exists(file_of(self._project, name, SOURCE)):  # it was unlinked meanwhile
                self._erase(name)

    def _renew(self, name: str, address: Address, *, unattended: bool) -> None:
        from passdown.memory.links.source import Source

        state, scratch = self._state(name), file_of(self._project, name, _SCRATCH)
        shutil.rmtree(scratch, ignore_errors=True)  # one that a kill left
        os.mkdir(scratch)
        try:
            source = Source(self._project, address, scratch, unattended=unattended)
            if (version := source.version()) != state.version or not self._is_sound(name):
                self._write(chosen := source.read(self._workspace.log), draft := os.path.join(scratch, COPY))
                if address_of(self._project, name) != address:
                    return
                replace(draft, file_of(self._project, name, COPY))
                state = _State(version, 0.0, chosen.notes, chosen.stay, chosen.unmerged)
            state = state._replace(refreshed=time.time(), problem="")
            write_file(file_of(self._project, name, _STATE), encode(state._asdict()))
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _write(self, chosen: Chosen, path: str) -> None:
        """Made anew each time, so that no page of it holds what the source has forgotten."""
        with closing(Log(path, Views(self._workspace.index.words), self._workspace.tell)) as copy:
            with copy.write():
                copy.receive(chosen.events)
            copy.db.run("PRAGMA journal_mode=DELETE")  # one file, which can be replaced under its readers
