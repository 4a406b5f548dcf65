"""What rules and briefs did and cost on this machine, by week. Failing to keep a count never fails the work in hand."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Literal, NamedTuple

from passdown.base.clock import DAY, stamp
from passdown.base.errors import StoreError
from passdown.base.project import Project, user_folder
from passdown.store.rules import RULES, RulesFile

_MONDAY = 4 * DAY  # the first, counted from 1970


class Week(NamedTuple):
    """From the Monday `start`. `said_again` is what `learn` and `remember:` found; `told` and `spent` are tokens, as
    estimated: those that hooks gave to agents, and those sent to a model."""

    start: str
    said_again: int = 0
    heeded: int = 0
    overruled: int = 0
    told: int = 0
    spent: int = 0

    def in_words(self) -> str:
        return (
            f"{self.heeded} caught, {self.said_again} said again, {self.overruled} overruled; "
            f"about {self.told:,} tokens told, {self.spent:,} spent"
        )


@contextmanager
def rules_file(project: Project, wait: float = 0.5) -> Iterator[RulesFile]:
    with closing(RulesFile(project.file(RULES) if os.path.isdir(project.folder) else ":memory:", wait)) as file:
        yield file


def count(project: Project, what: Literal["said_again", "told", "spent"], amount: int, at: float | None = None) -> None:
    with suppress(StoreError), rules_file(project, wait=0.2) as file:
        file.count(what, amount, at or time.time())


def may_spend(on: Literal["checking", "learning"], tokens: int, cap: int) -> bool:
    """Takes them from what is left for today, in all of the user's projects together."""
    os.makedirs(user_folder("data"), exist_ok=True)
    with closing(RulesFile(os.path.join(user_folder("data"), "spending.db"), 5)) as file:
        return file.count(on, tokens, time.time(), cap)


def weeks(project: Project, most: int) -> list[Week]:
    """The latest first, of those in which anything happened."""
    if not os.path.exists(project.file(RULES)):
        return []
    totals: dict[str, Counter[str]] = {}
    with suppress(StoreError), rules_file(project) as file:
        for at, what, amount in (
            *file.counts(),
            *((each.at, each.outcome, 1) for each in file.firings() if each.outcome),
        ):
            totals.setdefault(stamp(at - (at - _MONDAY) % (7 * DAY))[:10], Counter())[what] += amount
    return [Week(start, *(totals[start][name] for name in Week._fields[1:])) for start in sorted(totals)[::-1][:most]]
