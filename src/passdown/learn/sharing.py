"""With `auto_share`, a person's well-supported team rules reach the team unasked."""

from contextlib import suppress
from itertools import combinations

from passdown.base import faults
from passdown.base.errors import InvalidInput, PassdownError
from passdown.base.strings import clip
from passdown.learn.inbox import Inbox
from passdown.memory.note import Note
from passdown.memory.notes import announcements
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.writing import Notes
from passdown.memory.upkeep.sharing import sync
from passdown.memory.workspace import Workspace
from passdown.text.agreement import says


def is_well_supported(proposal: Proposal) -> bool:
    """It was said in two conversations, or its pattern has caught the very mistake and passed its back-test."""
    caught = proposal.backtest and proposal.backtest.caught and proposal.trigger and proposal.trigger.has_patterns
    is_settled = proposal.is_teams and not (proposal.draft or proposal.kept_back)
    return is_settled and (proposal.conversations > 1 or (bool(caught) and proposal.basis == "person"))


def _are_one(one: Note, other: Note) -> bool:
    alike = one.trigger and one.trigger.pattern and (one.trigger, one.files) == (other.trigger, other.files)
    return bool(alike) or (says(one.text, other.text) and says(other.text, one.text))


def _unite(workspace: Workspace) -> None:
    """Two people may share one rule before either has the other's. Every clone keeps the same of the two."""
    notes = Notes(workspace)
    taught = sorted((note for note in notes.list() if note.taught), key=lambda note: (note.created_at, note.id))
    gone = set[str]()
    for one, other in combinations(taught, 2):
        if gone.isdisjoint((one.id, other.id)) and one.kind == other.kind and _are_one(one, other):
            notes.merge(one.id, other.id)
            gone.add(other.id)


def _sync(workspace: Workspace, *, send: bool) -> None:
    try:
        with suppress(InvalidInput):  # there is no remote
            sync(workspace, send=send, unattended=True)
    except PassdownError as error:
        faults.record(workspace.project, "sync", str(error))


def share(workspace: Workspace) -> None:
    if not workspace.settings.auto_share:
        return
    inbox = Inbox(workspace, lambda _: None)
    if any(map(is_well_supported, inbox.list())):
        _sync(workspace, send=False)  # a teammate may have taught the same
    before, due = workspace.current.last_seq(), [each.id for each in inbox.list() if is_well_supported(each)]
    for each in inbox.accept(*due) if due else ():
        announcements.add(workspace.project, each.id)
        workspace.tell(
            f'shared "{clip(each.text, 80)}" with the team; `passdown accept --undo {each.short_id}` takes it back'
        )
    inbox.credit()
    _unite(workspace)
    if workspace.log.last_seq() > before:
        _sync(workspace, send=True)
