"""Transcripts across all harnesses."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.files import is_within
from passdown.base.project import asking_folder
from passdown.harnesses import registry
from passdown.harnesses.transcript import COPY, EMPTY, HOMELESS, OWN_WORK, Source, Transcript


class Survey(NamedTuple):
    """`sources` are the latest first. Each of `unread` says why it is skipped."""

    sources: list[Source]
    unread: list[Source]

    @property
    def no_conversations(self) -> set[str]:
        """Ids that an earlier version may have kept as conversations."""
        return {source.id for source in self.unread if source.skipped == OWN_WORK and source.id}


def survey(tell: Callable[[str], None]) -> Survey:
    """All that the harnesses keep, of every project."""
    found: dict[str, Source] = {}
    unread = []
    for harness in registry.known(tell):
        try:
            for source in transcripts.discover() if (transcripts := harness.transcripts()) else ():
                if source.earlier:  # when one of them goes, its history may fall to this one
                    source = source._replace(version=f"{source.version}:{len(source.earlier)}")
                if source.skipped:
                    unread.append(source)
                elif (other := found.setdefault(source.id, source)) is not source:
                    lesser, found[source.id] = sorted((source, other), key=lambda s: (s.ended_at, bool(s.project)))
                    unread += [lesser._replace(skipped=COPY)] * (source.path != other.path)
        except (InvalidInput, OSError) as error:
            tell(f"skipped the rest of {harness.title}'s transcripts: {error}")
    ours = os.path.realpath(asking_folder())
    latest = sorted(found.values(), key=lambda source: (source.ended_at, source.id), reverse=True)
    return Survey(*([s for s in each if not is_within(ours, s.project)] for each in (latest, unread)))


def tell_of(unread: Iterable[Source], tell: Callable[[str], None]) -> None:
    """One line for each reason that may have cost a conversation."""
    paths = defaultdict(list)
    for source in unread:
        if source.skipped not in (OWN_WORK, EMPTY, COPY, HOMELESS):
            paths[source.skipped].append(source.path)
    for why, (first, *more) in paths.items():
        tell(f"skipped {first}{f' and {len(more)} more' if more else ''}: {why}")


def drop_outlived(transcript: Transcript, outlived: Mapping[str, Set[str]]) -> list[str]:
    """Takes out what was copied from conversations that are still counted, though their transcripts are gone.

    A reader sees to those that remain. `outlived` gives each one's marks; returns those that had a share.
    """
    own = transcript.marks() if outlived and transcript.may_be_fork else set()
    shared = {id: common for id, marks in outlived.items() if (common := own & marks)}
    if shared:
        transcript.drop_copies(set().union(*shared.values()))
    return sorted(shared)


def read(source: Source) -> Transcript:
    if (transcripts := registry.get(source.key).transcripts()) is None:
        raise InvalidInput(f"the harness {source.key} keeps no transcripts")
    return transcripts.read(source)
