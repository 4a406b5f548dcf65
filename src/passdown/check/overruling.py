"""A rule that agents keep overruling goes quiet, until a person stands by it again."""

from collections.abc import Sequence

from passdown.base.clock import epoch
from passdown.check.rules import Rule
from passdown.store.rules import Firing

_IN_ONE, _IN_A_ROW = 2, 3  # overrulings in a conversation, and conversations


def overruled_in(rule: Rule, firings: Sequence[Firing]) -> int:
    """In how many conversations in a row it has only been overruled, if that is enough to silence it everywhere."""
    conversations, since = set[str](), epoch(rule.since) if rule.since else 0
    for firing in reversed(firings):
        if firing.outcome == "heeded" or firing.at < since:
            break
        conversations |= {firing.conversation} if firing.outcome else set()
    return len(conversations) * (len(conversations) >= _IN_A_ROW)


def is_quiet(rule: Rule, firings: Sequence[Firing], conversation: str) -> bool:
    since = epoch(rule.since) if rule.since else 0
    here = sum(
        each.conversation == conversation and each.outcome == "overruled" and each.at >= since for each in firings
    )
    return here >= _IN_ONE or bool(overruled_in(rule, firings))
