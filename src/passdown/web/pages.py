"""What each page shows. A function's name is its template's."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

from passdown.api import Passdown
from passdown.base.errors import NotFound
from passdown.base.values import Json, as_dict
from passdown.harnesses.prompts import ROLES
from passdown.memory.note import Note
from passdown.past.archive import KINDS as PAST
from passdown.provenance.analysis import episode_key
from passdown.search.hit import Hit

PAGE = 40
_SEARCHED = 400
_WEEKS = 26
# The kinds of friction that share a colour in the weekly chart.
_SERIES = {
    "Failing commands": ("command",),
    "Edits missed or reworked": ("edit", "rework"),
    "The user stepped in": ("refusal", "interrupt", "correction"),
    "Searching and other": ("search", "missing", "compaction", "reported"),
}
Given = Mapping[str, str]


def _paged(given: Given, fetch: Callable[[int, int], Sequence[Any]]) -> Json:
    """`fetch` takes a limit and an offset."""
    number = max(int(said), 1) if (said := given.get("page", "")).isdecimal() and len(said) < 9 else 1
    found = fetch(PAGE + 1, (number - 1) * PAGE)
    return {"rows": found[:PAGE], "page": number, "more": len(found) > PAGE}


def now(memory: Passdown, given: Given) -> Json:
    return {"now": memory.status(6), "handoffs": memory.notes.list(kind="handoff", all=True, limit=6)}


def tasks(memory: Passdown, given: Given) -> Json:
    return _paged(
        given, lambda limit, offset: memory.tasks.list(all=bool(given.get("all")), limit=limit, offset=offset)
    )


def task(memory: Passdown, given: Given) -> Json:
    found = memory.tasks.get(given["id"])
    timeline = _paged(given, lambda limit, offset: memory.history.log(task=found.id, limit=limit, offset=offset))
    episodes = []
    for (source, id), group in groupby(timeline["rows"], episode_key):
        events = list(group)
        who = events[0].provenance
        title = (
            (as_dict(who.get("episode")).get("label") or id)
            if source == "declared"
            else who.get("harness") or who.get("author")
        )
        episodes.append(
            {
                "title": title,
                "declared": source == "declared",
                "events": [(e, memory.history.describe(e)) for e in events],
            }
        )
    workflow = memory.workflows.status(found.id) if found.workflow else None
    return {
        **timeline,
        "task": found,
        "episodes": episodes,
        "workflow": workflow,
        "problems": memory.workflows.problems(workflow) if workflow else {},
        "others": [note for note in memory.notes.list(task=found.id) if note.kind != "decision"][:8],
    }


def _written(hits: list[Hit]) -> list[Hit]:
    """The page has no view of the past."""
    return [hit for hit in hits if hit.kind not in PAST]


def notes(memory: Passdown, given: Given) -> Json:
    filters: Json = {name: given.get(name) or None for name in ("kind", "task", "role")} | {
        "all": bool(given.get("all"))
    }
    if query := given.get("q", "").strip():
        found = _paged(
            given,
            lambda limit, offset: _written(memory.search(query, min(limit + offset, _SEARCHED), **filters))[offset:],
        )
    else:
        source = memory.personal if given.get("personal") else memory.notes
        found = _paged(given, lambda limit, offset: source.list(**filters, limit=limit, offset=offset))
    return {**found, "searching": bool(query), "open": sum(memory.notes.counts().values())}


def note(memory: Passdown, given: Given) -> Json:
    subject, events, stale = memory.show(given["id"])
    if not isinstance(subject, Note):
        raise NotFound(f"{subject.id} is not a note")
    return {
        "note": subject,
        "stale": stale,
        "events": [(event, memory.history.describe(event)) for event in reversed(events)],
    }


def review(memory: Passdown, given: Given) -> Json:
    return _paged(given, lambda limit, offset: memory.review(limit + offset)[offset : offset + limit])


def brief(memory: Passdown, given: Given) -> Json:
    budget = int(said) if (said := given.get("budget", "")).isdecimal() and len(said) < 9 else None
    made = memory.brief(
        role=given.get("role") or None, task=given.get("task") or None, query=given.get("q") or None, budget=budget
    )
    return {"brief": made, "roles": list(ROLES), "tasks": memory.tasks.list(limit=PAGE)}


def reflection(memory: Passdown, given: Given) -> Json:
    report = memory.reflection.report(sessions=bool(given.get("sessions")), last=500, all=True)
    weeks: list[Json] = [
        {
            "name": week["period"],
            "transcripts": len(week["sessions"]),
            "counts": [sum(week["frictions"].get(kind, 0) for kind in kinds) for kinds in _SERIES.values()],
        }
        for week in memory.reflection.weekly(report.summaries)[-_WEEKS:]
    ]
    return {
        "report": report,
        "weeks": weeks,
        "series": list(_SERIES),
        "peak": max([1, *(sum(week["counts"]) for week in weeks)]),
        "lessons": [
            lesson for lesson in memory.lessons.list(all=bool(given.get("sessions"))) if lesson.status != "rejected"
        ],
    }
