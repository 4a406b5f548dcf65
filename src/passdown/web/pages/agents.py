"""What an agent would be told, and what keeps going wrong for agents."""

from passdown.api import Passdown
from passdown.base.values import Json
from passdown.harnesses import registry
from passdown.harnesses.prompts import ROLES
from passdown.web.pages.listing import MISTYPED, PAGE, Given, filters, number

_WEEKS = 26
# The kinds of friction that share a colour in the weekly chart.
_SERIES = {
    "Failing commands": ("command",),
    "Edits missed or reworked": ("edit", "rework"),
    "The user stepped in": ("refusal", "interrupt", "correction"),
    "Searching and other": ("search", "missing", "compaction", "reported"),
}


def last_harness(memory: Passdown) -> str:
    known, used = registry.known(), [each.harness for each in memory.conversations.list(1, all=True)]
    return next((each for each in known if each.name in used), known[0]).key


def brief(memory: Passdown, given: Given) -> Json:
    known, harness = registry.known(), given.get("harness") or last_harness(memory)
    form = {"harness": harness, "harnesses": known, "roles": list(ROLES), "tasks": memory.tasks.list(limit=PAGE)}
    try:
        query, budget = given.get("q") or None, number(given, "budget")
        trial = memory.rehearse(
            harness, given.get("prompt", ""), **filters(given, "role", "task"), query=query, budget=budget
        )
    except MISTYPED as error:
        return form | {"problem": str(error)}
    return form | {"trial": trial, "brief": trial.brief}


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
