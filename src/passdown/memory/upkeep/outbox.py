"""What a cloud agent records travels in a file on its own branch, and joins the team's history once that is merged.

Each file holds the whole chain of one replica, which writes to no other. So no two branches touch the same file, and
each can be taken in by itself.
"""

import os
from collections.abc import Iterator
from contextlib import suppress

from passdown.base.errors import InvalidInput
from passdown.base.files import inside, read_text, write_file
from passdown.base.git import GitError, ask_git
from passdown.base.project import OUTBOX, VISITOR
from passdown.base.refs import MAIN_LINES
from passdown.memory.workspace import OUTBOX_SEEN, Workspace
from passdown.store.event import unseal

_CARRIED = "carried"  # in `meta`: the replica that has a file, the position before its first event, and its branch
_TAKEN = "outbox:"  # in `meta`, before a file's blob
_MAX_FILE = 16 << 20


def _file_of(workspace: Workspace, replica: str) -> str:
    return inside(workspace.project.root, OUTBOX, f"{replica}.jsonl")


class Carrying:
    """Follows a cloud agent's writes."""

    def before_write(self, workspace: Workspace) -> None:
        log, project = workspace.log, workspace.project
        if not os.path.exists(project.file(VISITOR)) and not log.last_seq() and not log.get(_CARRIED):
            write_file(project.file(VISITOR), "")
        if not project.is_visited:  # `init` has been run since
            return
        replica, _, branch = (log.get(_CARRIED) or "  ").split(" ", 2)
        own, _, clock = log.chain()
        # A host may start many agents from one snapshot of the disk, or give one a second task.
        if replica != own or branch != (project.branch or "") or not os.path.exists(_file_of(workspace, replica)):
            log.set_chain(replica := os.urandom(8).hex(), None, clock)
            log.set(_CARRIED, f"{replica} {log.last_seq()} {project.branch or ''}")

    def after_write(self, workspace: Workspace) -> None:
        from passdown.store.wire import to_line

        if not workspace.project.is_visited:
            return
        with workspace.log.db.transaction():  # so that the last to write the file has seen every event
            replica, position, _ = (workspace.log.get(_CARRIED) or " 0 ").split(" ", 2)
            own = [stored for stored in workspace.log.stored(int(position)) if unseal(stored).replica == replica]
            if own:
                is_new = not os.path.exists(path := _file_of(workspace, replica))
                write_file(path, "".join(map(to_line, own)))
                if is_new:
                    workspace.tell(f"commit {OUTBOX}/ with your work: it carries what you record to the team")


def _merged(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """The names and blobs of the files on the main line. A cloud agent also has its own branch's."""
    root, deadline = workspace.project.root, workspace.git_deadline()
    refs = [
        "refs/remotes/*/HEAD",
        *(f"refs/{kind}/{name}" for name in MAIN_LINES for kind in ("heads", "remotes/origin")),
    ]
    tips = ask_git(root, deadline, "for-each-ref", "--format=%(objectname)", *refs).split()
    for commit in dict.fromkeys([*tips, *["HEAD"] * workspace.project.is_visited]):
        for entry in filter(None, ask_git(root, deadline, "ls-tree", "-lz", commit, "--", f"{OUTBOX}/").split("\0")):
            about, _, name = entry.partition("\t")
            _, kind, blob, size = about.split()
            if kind == "blob" and name.endswith(".jsonl"):
                yield name, blob * (int(size) <= _MAX_FILE)


def take_in(workspace: Workspace, *, again: bool = False) -> None:
    """A file that does not verify is named, and nothing of it is taken. It is tried `again` only at a sync."""
    from passdown.memory.validation import validate
    from passdown.store import wire

    log, project = workspace.log, workspace.project
    with suppress(GitError):
        for name, blob in dict.fromkeys(_merged(workspace)) if project.git else ():
            if (state := log.get(_TAKEN + (blob or name))) == "taken" or (state and not again):
                continue
            text = ask_git(project.root, workspace.git_deadline(), "cat-file", "blob", blob) if blob else ""
            with workspace.write():
                try:
                    if not blob:
                        raise InvalidInput(f"{name} is over the limit of {_MAX_FILE >> 20} MB")
                    events = wire.read_lines(enumerate(text.removeprefix("\ufeff").split("\n"), 1), name, validate)
                    if faults := wire.faults_between(log, events):
                        raise InvalidInput(f"{name}: {next(iter(faults.values()))}")
                    log.receive(events)
                    log.set(_TAKEN + blob, "taken")
                except InvalidInput as error:
                    log.set(_TAKEN + (blob or name), "refused")
                    workspace.tell(f"{error}. Nothing was taken from it")
        if workspace.has_mail:
            log.set(OUTBOX_SEEN, f"{project.branch} {project.commit}")


def leave_out(workspace: Workspace) -> None:
    """Removes from the work tree the files that hold forgotten text, where the history has all of their events."""
    from passdown.store import wire

    log, folder = workspace.log, inside(workspace.project.root, OUTBOX)
    for path in (os.path.join(folder, name) for name in os.listdir(folder)) if os.path.isdir(folder) else ():
        with suppress(InvalidInput):
            events = wire.read_lines(enumerate(read_text(path).split("\n"), 1), path, lambda _: None)
            holds_text = any(stored.payload and log.is_forgotten(event.subject) for event, stored in events)
            if holds_text and all(log.hash_of(event.id) for event, _ in events):
                os.remove(path)
