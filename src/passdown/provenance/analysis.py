"""Pure analyses of a history: how well provenance is recorded, and which episodes there were."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from passdown.base.clock import epoch, stamp
from passdown.base.values import Json, as_dict, as_text
from passdown.provenance.context import DIMENSIONS
from passdown.store.event import Event


class Episode(NamedTuple):
    id: str
    source: str
    label: str | None
    parent_id: str | None
    started_at: str
    ended_at: str
    entries: list[Event]
    children: list["Episode"]


def observed(provenance: Json, dimension: str) -> str | None:
    """A dimension's value. Old imported entries name only their model, in a field of its own."""
    value = as_text(as_dict(provenance.get(dimension)).get("value"))
    return value or (as_text(provenance.get("legacy_model")) if dimension == "model" else "") or None


def work_entries(events: Iterable[Event]) -> list[Event]:
    """The events that stand for someone's work: no bookkeeping, and an entry imported twice only once."""
    return list({event.key or event.id: event for event in events if not event.provenance.get("bookkeeping")}.values())


def _by_harness(events: Iterable[Event]) -> list[tuple[str, list[Json]]]:
    groups = defaultdict(list)
    for event in work_entries(events):
        if harness := as_text(event.provenance.get("harness")):
            groups[harness].append(event.provenance)
    return sorted(groups.items())


def _availability(records: list[Json], dimension: str, *, legacy: bool) -> Json:
    def state(record: Json) -> str:
        if observed(record, dimension) if legacy else as_dict(record.get(dimension)).get("value"):
            return "observed"
        return "unavailable" if dimension in record and record[dimension] is None else "legacy_missing"

    tally = Counter(map(state, records))
    explicit = tally["observed"] + tally["unavailable"]
    return {
        "entries": len(records),
        **{name: tally[name] for name in ("observed", "unavailable", "legacy_missing")},
        "coverage": tally["observed"] / explicit if explicit else None,
        "inert": explicit > 0 and not tally["observed"],
    }


def summarize_provenance(events: Iterable[Event]) -> list[Json]:
    """For each harness and dimension: how often it was observed, unavailable, or never recorded."""
    return [
        {"harness": harness, "dimension": dimension, **_availability(records, dimension, legacy=False)}
        for harness, records in _by_harness(events)
        for dimension in sorted(DIMENSIONS)
    ]


def summarize_models(events: Iterable[Event]) -> list[Json]:
    """The same for the model alone."""
    return [{"harness": name, **_availability(records, "model", legacy=True)} for name, records in _by_harness(events)]


def evaluate_coverage(events: Iterable[Event], minimum_coverage: float = 0.8, minimum_entries: int = 5) -> Json:
    """Whether every harness records role and topic often enough. An empty history fails."""
    rows, failures = [], []
    for harness, records in _by_harness(events):
        for dimension in ("role", "topic"):
            sources = Counter(
                as_text(r[dimension].get("source")) or "unknown" for r in records if observed(r, dimension)
            )
            share = sources.total() / len(records)
            rows.append(
                {
                    "harness": harness,
                    "dimension": dimension,
                    "entries": len(records),
                    "observed": sources.total(),
                    "by_source": dict(sorted(sources.items())),
                    "coverage": share,
                }
            )
            if len(records) < minimum_entries or share < minimum_coverage:
                failures.append(f"{harness}:{dimension}")
    return {
        "passed": bool(rows) and not failures,
        "minimum_coverage": minimum_coverage,
        "minimum_entries": minimum_entries,
        "rows": rows,
        "failures": failures,
    }


def resolver_advisories(events: Iterable[Event]) -> list[str]:
    """Resolvers that were tried for a harness and never gave a value."""
    attempts: Counter[tuple[str, str, str]] = Counter()
    succeeded = set()
    for harness, records in _by_harness(events):
        for record in records:
            for dimension, outcome in as_dict(record.get("outcomes")).items():
                if as_dict(outcome).get("status") == "failed":
                    attempts[harness, dimension, as_text(outcome.get("resolver"))] += 1
            succeeded |= {(harness, name) for name in DIMENSIONS if as_dict(record.get(name)).get("source") == "probe"}
    return [
        f"provenance_resolver_zero_success:{':'.join(key)}:{tried}"
        for key, tried in sorted(attempts.items())
        if key[:2] not in succeeded
    ]


def episode_key(event: Event) -> tuple[str, str]:
    """The source and id of the episode that an event belongs to."""
    if declared := as_text(as_dict(event.provenance.get("episode")).get("id")):
        return "declared", declared
    if instance := as_text(event.provenance.get("instance")):
        return "inferred", f"inferred:instance:{instance}"
    hour = event.occurred_at if event.occurred_at.endswith("Z") else stamp(epoch(event.occurred_at))
    return "inferred", f"inferred:author:{event.provenance.get('author', 'unknown')}:{hour[:13]}"


def group_by_episode(events: Iterable[Event]) -> list[Episode]:
    """The forest of episodes, whatever the order of the events. Missing and cyclic parents leave roots."""
    groups: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in sorted(work_entries(events), key=lambda event: (epoch(event.occurred_at), event.order)):
        groups[episode_key(event)].append(event)
    episodes = []
    for (source, id), entries in groups.items():
        said = [as_dict(entry.provenance.get("episode")) for entry in entries] if source == "declared" else []
        label, parent = (next(filter(None, (as_text(s.get(f)) for s in said)), None) for f in ("label", "parent_id"))
        episodes.append(
            Episode(id, source, label, parent, entries[0].occurred_at, entries[-1].occurred_at, entries, [])
        )
    episodes.sort(key=lambda episode: (epoch(episode.started_at), episode.id))
    declared = {episode.id: episode for episode in episodes if episode.source == "declared"}
    cyclic = _on_cycles({id: episode.parent_id for id, episode in declared.items()})
    roots: list[Episode] = []
    for episode in episodes:
        parent_episode = None if episode.id in cyclic else declared.get(episode.parent_id or "")
        (parent_episode.children if parent_episode else roots).append(episode)
    return roots


def _on_cycles(parents: dict[str, str | None]) -> set[str]:
    cyclic: set[str] = set()
    reached_from: dict[str, str] = {}
    for start in parents:
        at: str | None = start
        while at in parents and at not in reached_from:
            reached_from[at] = start
            at = parents[at]
        while at and reached_from.get(at) == start and at not in cyclic:
            cyclic.add(at)
            at = parents[at]
    return cyclic


def walk(roots: Sequence[Episode]) -> Iterator[tuple[int, Episode]]:
    """Every episode with its depth, parents first, without recursion."""
    stack = [(0, episode) for episode in reversed(roots)]
    while stack:
        depth, episode = stack.pop()
        yield depth, episode
        stack += [(depth + 1, child) for child in reversed(episode.children)]
