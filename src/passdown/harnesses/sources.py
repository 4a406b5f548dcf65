"""Transcripts across all harnesses."""

import os
from collections.abc import Callable, Sequence

from passdown.base.errors import InvalidInput
from passdown.base.files import is_within
from passdown.base.project import user_folder
from passdown.harnesses import registry
from passdown.harnesses.transcript import Source, Transcript


def asking_folder() -> str:
    """Where Passdown runs harnesses itself. What some of them log there is nobody's conversation."""
    return os.path.join(user_folder("data"), "asking")


def belongs(project: str, roots: Sequence[str] | None) -> bool:
    return roots is None or (
        os.path.isabs(project)
        and "\0" not in project
        and any(is_within(root, os.path.realpath(project)) for root in roots)
    )


def discover(roots: Sequence[str] | None, tell: Callable[[str], None]) -> list[Source]:
    """The transcripts of these work trees, or with None of all; the latest first."""
    found: dict[str, Source] = {}
    for harness in registry.known(tell):
        try:
            for source in transcripts.discover() if (transcripts := harness.transcripts()) else ():
                if source.id not in found or source.ended_at > found[source.id].ended_at:
                    found[source.id] = source
        except (InvalidInput, OSError) as error:
            tell(f"skipped the rest of {harness.title}'s transcripts: {error}")
    ours = os.path.realpath(asking_folder())
    own = (s for s in found.values() if belongs(s.project, roots) and not is_within(ours, s.project))
    return sorted(own, key=lambda source: (source.ended_at, source.id), reverse=True)


def read(source: Source) -> Transcript:
    if (transcripts := registry.get(source.key).transcripts()) is None:
        raise InvalidInput(f"the harness {source.key} keeps no transcripts")
    return transcripts.read(source)
