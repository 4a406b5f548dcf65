"""Transcripts that may hold copies of each other's history, for harnesses whose forks copy entries with their ids."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from passdown.base.values import Json
from passdown.harnesses.transcript import Source, lines, loads


class Member(NamedTuple):
    """`parent` is the id that it was forked from. `opening` tells its first entry from any other, but not a copy."""

    source: Source
    parent: str
    opening: str
    started: str = ""


def related(members: Sequence[Member]) -> Iterator[Source]:
    """Each with its elder relatives as `earlier`. An entry belongs to the eldest that still holds it."""
    heads: dict[str, str] = {}

    def head_of(name: str) -> str:
        while heads.setdefault(name, name) != name:
            name = heads[name]
        return name

    parents = {member.source.id: member.parent for member in members}

    def seniority(member: Member) -> tuple[int, str, str]:
        line, id = set(), member.source.id
        while (id := parents.get(id, "")) and id not in line:
            line.add(id)
        return len(line), member.started, member.source.id

    for member in members:
        for link in filter(None, (member.parent, member.opening)):
            heads[head_of(member.source.id)] = head_of(link)
    elders = defaultdict[str, list[Source]](list)
    for source in (member.source for member in sorted(members, key=seniority)):
        family = elders[head_of(source.id)]
        earlier = [elder.path for elder in family if elder.id != source.id]
        yield source._replace(earlier=earlier, version=f"{source.version}:{len(earlier)}")
        family.append(source)


def own_entries(
    source: Source, identity: Callable[[Json], Hashable], skipped: Counter[str]
) -> Iterator[tuple[int, Json]]:
    """With their line numbers, and without those that an elder holds."""
    copied = {identity(loads(raw, Counter())) for path in source.earlier for _, raw in lines(path, Counter())}
    for number, raw in lines(source.path, skipped, source.start):
        if not (entry := loads(raw, skipped)):
            continue
        if (key := identity(entry)) and key in copied:
            skipped["replayed line"] += 1
        else:
            yield number, entry
