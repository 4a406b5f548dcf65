"""What an agent has claimed and focused, and what that says about its role and topic. Pure."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from passdown.base.values import Json, key_of

Move = Literal["claim", "release", "focus"]
MAX_ANCESTORS, MAX_ITEMS, MAX_EVIDENCE = 16, 64, 32
_MAX_TOPIC = 256


class Workset(NamedTuple):
    claims: Sequence[str] = ()
    focus: str | None = None
    ancestors: Mapping[str, Sequence[str]] = {}
    last: Move | None = None

    @property
    def items(self) -> list[str]:
        return list(dict.fromkeys([*([self.focus] if self.focus else []), *sorted(self.claims)]))[:MAX_ITEMS]

    @property
    def in_hand(self) -> str | None:
        """The focused task, else the only claimed one."""
        return self.focus or (self.claims[0] if len(self.claims) == 1 else None)

    def lineage(self) -> list[str]:
        return list(dict.fromkeys(a for item in self.items for a in self.ancestors.get(item, ())[:MAX_ANCESTORS]))


def affinity(workset: Workset) -> dict[str, float]:
    """1 for claimed and focused tasks, 0.75 for their ancestors."""
    return dict.fromkeys(workset.lineage(), 0.75) | dict.fromkeys(workset.items, 1.0)


def infer(workset: Workset) -> dict[str, Json]:
    """Observations of role and topic. They hold task ids and nothing else."""
    if not (items := workset.items):
        return {}
    topic = workset.focus or (items[0] if len(items) == 1 else "workset:" + "+".join(items))
    if len(topic) > _MAX_TOPIC:
        topic = f"{topic[: _MAX_TOPIC - 17]}#{key_of(topic)}"
    if workset.last == "release" and workset.claims:
        role = "release-operator"
    else:
        role = "planner" if workset.focus and not (workset.last == "claim" and workset.claims) else "implementer"
    evidence = [f"focus:{workset.focus}"] if workset.focus else []
    evidence += [f"claim:{item}" for item in items if item in workset.claims]
    evidence += [f"lineage:{item}" for item in workset.lineage()]
    basis = {"source": "inferred", "rule_version": "v2", "evidence": evidence[:MAX_EVIDENCE]}
    return {"role": {"value": role, **basis}, "topic": {"value": topic, **basis}}
