"""Proposals in the user's own words, which agents on this machine are told before anyone has accepted them. Pure."""

from collections.abc import Collection, Iterator
from functools import partial

from passdown.brief.lines import UNCONFIRMED, Line
from passdown.brief.material import Material
from passdown.brief.quoting import inert, listed, quote
from passdown.memory.notes.proposal import Proposal

HEADING = "Unconfirmed: what the user taught earlier agents"


def proposal_line(proposal: Proposal, length: int) -> str:
    why = f" Why: {quote(proposal.why, length)}" if proposal.why else ""
    files = f" Files: {listed(list(proposal.files), 3)}" if proposal.files else ""
    again = f", said {proposal.support} times" * (proposal.support > 1)
    against = f", contradicts the earlier note {proposal.replaces[:8]}" if proposal.replaces else ""
    about = f"{proposal.short_id} {inert(proposal.said_at[:10], 10)} unconfirmed{again}{against}"
    return f"- {quote(proposal.text, length)}{why}{files} [{about}]"


def unconfirmed_lines(material: Material, files: Collection[str]) -> Iterator[Line]:
    """One that contradicts a note comes first, since the note may be in the same brief."""
    noted = {candidate.note.text for candidate in material.candidates}

    def weight(proposal: Proposal) -> tuple[bool, bool, int, str]:
        at_hand = any(path.startswith(own) for own in proposal.files for path in files)
        return bool(proposal.replaces), at_hand, proposal.support, proposal.said_at

    for proposal in sorted(material.unconfirmed, key=weight, reverse=True):
        if proposal.text not in noted:
            yield Line(UNCONFIRMED, HEADING, partial(proposal_line, proposal), key=proposal.id)
