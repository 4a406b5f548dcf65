"""What was said and committed after a decision, on the same matter. Whether it overturns it is for a model."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.memory.notes.proposal import Proposal
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.past.talk import Talk
from passdown.text.agreement import matter
from passdown.text.pasted import own_words

_SHOWN, _COMMITS, _LENGTH = 3, 5000, 600
_NEAR = 0.25  # of the decision's words, each weighed by its IDF


class Later(NamedTuple):
    """`place` is a commit, or a conversation's line."""

    place: str
    at: str
    text: str
    stems: frozenset[str]


class Afterwards:
    def __init__(self, workspace: Workspace, talks: Mapping[str, Talk]) -> None:
        self._workspace, self._talks = workspace, talks

    def _said(self) -> Iterator[tuple[str, str, str]]:
        for id, talk in self._talks.items():
            yield from ((f"{id}:{t.line}", t.at, own_words(t.text)[:_LENGTH]) for t in talk.turns if t.who == "person")
        with access.reading(self._workspace) as past:
            rows = past.newest("commit", _COMMITS) if past else []
            yield from ((row.id, stamp(max(row.at, 0)), f"(commit) {row.title}") for row in rows if not row.branches)

    @cached_property
    def _all(self) -> list[Later]:
        return [Later(*each, matter(each[2])) for each in self._said()]

    @cached_property
    def _holders(self) -> Counter[str]:
        return Counter(stem for each in self._all for stem in each.stems)

    def of(self, proposal: Proposal) -> list[Later]:
        idf = {stem: math.log((len(self._all) + 20) / (self._holders[stem] + 1)) for stem in matter(proposal.text)}
        near = {
            each: sum(idf[stem] for stem in each.stems & idf.keys()) for each in self._all if each.at > proposal.said_at
        }
        best = sorted(near, key=lambda each: -near[each])[:_SHOWN]
        return [each for each in best if near[each] and near[each] >= _NEAR * sum(idf.values())]
