"""The one eraser. Every local store that can hold a person's words is listed here, and conforms to the policy.

Conforming can be repeated, and the ledger is written first, so whatever a kill leaves is finished by the next command.
"""

import os
import time
from contextlib import closing, suppress
from typing import Protocol

from passdown.activity import enforcement
from passdown.activity.policy import Policy
from passdown.base import faults
from passdown.base.errors import Conflict, InvalidInput, StoreError
from passdown.base.project import EXPORTED_RULES, INBOX, OUTBOX, SPOOL
from passdown.brief.rule_files import RULE_FILES
from passdown.check.rules import IN_FORCE
from passdown.formats import rule_export
from passdown.learn import reviews
from passdown.memory.notes import proposals
from passdown.memory.notes.account import rules_file
from passdown.memory.upkeep import outbox
from passdown.memory.workspace import Workspace
from passdown.past import access, freshness
from passdown.past.index import erasing, mending, updating
from passdown.reflect import reflection
from passdown.reflect.cache import Cache, folder_of
from passdown.store import spool
from passdown.store.past import INDEX, PastFile
from passdown.store.rules import RULES
from passdown.store.sieve import SIEVE
from passdown.store.sqlite import WAIT_SECONDS, DamagedStore, delete_database
from passdown.store.vectors import NOTE_VECTORS, Vectors

_QUICK_BYTES, _QUICK_SUMMARIES = 1 << 20, 100


class Store(Protocol):
    def __call__(self, workspace: Workspace, policy: Policy, wait: float, /) -> None:
        """Leave no trace of what the policy keeps out, and take nothing else. `wait` is for a lock, in seconds."""


def _trail(workspace: Workspace, policy: Policy, wait: float) -> None:
    workspace.trail.conform(policy, workspace.project.main_root)


def _inbox(workspace: Workspace, policy: Policy, wait: float) -> None:
    """It comes before the past, which knows where each conversation was held."""
    project, roots = workspace.project, {}
    if os.path.exists(project.file(INDEX)):
        with suppress(DamagedStore), closing(PastFile(project.file(INDEX), wait)) as past:
            roots = {id: erasing.root_of(past, project, id) for id in past.ids("conversation")}
    proposals.conform(project, policy, wait, lambda id: policy.erases(roots.get(id, project.main_root), time.time()))


def _reflections(workspace: Workspace, policy: Policy, wait: float) -> None:
    reflection.conform(workspace, policy)


def _vectors(workspace: Workspace, policy: Policy, wait: float) -> None:
    Vectors(workspace.project.file(NOTE_VECTORS)).erase(policy.kept_out.notes)


def _spool(workspace: Workspace, policy: Policy, wait: float) -> None:
    for entry in spool.waiting(workspace.project):
        if entry.id in policy.kept_out.notes:
            spool.remove(workspace.project, entry)


def _rules(workspace: Workspace, policy: Policy, wait: float) -> None:
    """Journals last a conversation, so all go. The rules in force are worked out again."""
    with suppress(FileNotFoundError):
        os.remove(workspace.project.file(IN_FORCE))
    if os.path.exists(workspace.project.file(RULES)):
        with rules_file(workspace.project, wait) as file:
            file.end(None)


def _rule_files(workspace: Workspace, policy: Policy, wait: float) -> None:
    with suppress(FileNotFoundError):
        os.remove(workspace.project.file(RULE_FILES))


def _caches(workspace: Workspace, policy: Policy, wait: float) -> None:
    """One has hashes of notes, and the other the paths of documents and transcripts."""
    freshness.unknown(workspace.project)
    delete_database(workspace.project.file(SIEVE))


def _committed_files(workspace: Workspace, policy: Policy, wait: float) -> None:
    """In this work tree. What has been committed stays in git's history."""
    try:
        outbox.leave_out(workspace)
        rule_export.leave_out(workspace.project.root, policy.kept_out.notes)
    except (InvalidInput, Conflict) as error:
        workspace.tell(f"the exported rules may hold what was forgotten: {error}")


def _reviews(workspace: Workspace, policy: Policy, wait: float) -> None:
    reviews.conform(workspace.project, policy)


def _faults(workspace: Workspace, policy: Policy, wait: float) -> None:
    faults.revise(workspace.project, lambda line: policy.clean(line, workspace.project.root))


# By the names of their files. The history is not among them: it erases its own text, and writes the ledger.
STORES: dict[tuple[str, ...], Store] = {
    ("trail.db",): _trail,
    (INBOX,): _inbox,
    ("reflections",): _reflections,
    (NOTE_VECTORS,): _vectors,
    (SPOOL,): _spool,
    (RULES, IN_FORCE): _rules,
    (RULE_FILES,): _rule_files,
    (SIEVE, freshness.SEEN): _caches,
    (EXPORTED_RULES, OUTBOX): _committed_files,
    (reviews.REVIEWS,): _reviews,
    (faults.FAULTS,): _faults,
    (INDEX, access.VECTORS, mending.DRAFT): updating.conform,
}


def enforce(workspace: Workspace, wait: float | None = None) -> None:
    """One store's failure does not hold up the others. It is raised at the end, and the work stays due."""
    policy, failures = workspace.policy(), []
    for conform in STORES.values():
        try:
            conform(workspace, policy, WAIT_SECONDS if wait is None else wait)
        except (StoreError, OSError) as error:
            failures.append(str(error))
    if not failures and os.path.isdir(workspace.project.folder):
        try:
            enforcement.save(workspace.project, policy.enforced())
        except OSError as error:
            failures.append(str(error))
    if failures:
        raise StoreError(
            f"not all that must be kept out is erased yet, and a later command will see to it: {failures[0]}"
        )


def is_quick(workspace: Workspace) -> bool:
    """Whether there is so little to go through that a hook can afford it."""
    index = (workspace.project.file(INDEX + ending) for ending in ("", "-wal"))
    size = sum(os.path.getsize(path) for path in index if os.path.exists(path))
    return size < _QUICK_BYTES and len(Cache(folder_of(workspace.settings)).sessions()) < _QUICK_SUMMARIES
