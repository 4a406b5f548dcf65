"""The part of a brief that says where work stopped, and who else is at work. Pure."""

from collections.abc import Iterator

from passdown.activity.conversation import Conversation, result
from passdown.brief.lines import FILES, STOPPED, Line, fixed, quoted
from passdown.brief.material import Material
from passdown.brief.quoting import inert, listed, quote

_DETAIL = FILES - 14  # what the work cannot be told without goes before this


def lines(material: Material) -> Iterator[Line]:
    if material.own_work:
        yield from _lines(material.own_work, "Your own work so far", STOPPED - 1)
    for position, work in enumerate(material.others_work):
        state = "active in the last 15 minutes, so it may still be running" if work.state == "live" else work.state
        who = inert(", ".join(filter(None, (work.harness, work.role))), 80)
        heading = f"Where work stopped in another conversation ({who}; {work.last_active[:10]}; {state}; {work.id[:8]})"
        yield from _lines(
            work._replace(summary=None) if work.message and not work.message_outdated else work,
            heading,
            STOPPED if position == 0 else FILES - 2,
        )
    for work in material.at_work:
        where = f"on {inert(work.branch, 60)}" if work.branch else "on no branch"
        goal = f": {quote(work.goal, 120)}" if work.goal else ""
        files = f"; has edited {listed(list(work.files), 4)}" if work.files else ""
        line = f"- {inert(work.harness or 'an agent', 30)} {where} ({work.id[:8]}){goal}{files}"
        yield fixed(_DETAIL, "Others at work now", line)


def _lines(work: Conversation, heading: str, priority: int) -> Iterator[Line]:
    detail = max(priority, _DETAIL)
    for label, text, rank in (
        ("Goal" + ", not finished" * (work.cut_short and not work.request), work.goal, priority),
        ("The agent had said", work.offer, detail),
        ("Latest request" + ", not finished" * work.cut_short, work.request, priority),
        *(("The user ruled out", said, priority) for said in work.ruled_out),
        ("Plan", work.plan, detail),
    ):
        if text:
            yield quoted(rank, heading, f"- {label}: ", text, 300)
    if work.files:
        yield fixed(
            priority, heading, f"- Edited{', then committed' * work.committed}: {listed(list(work.files), 8, 160)}"
        )
    if work.command:
        failure = f" with {'; '.join(quote(line, 200) for line in work.failure)}" if work.failure else ""
        yield fixed(priority, heading, f"- Last check: {quote(work.command, 240)} {result(work, f'FAILED{failure}')}")
    if work.also_failing:
        yield fixed(priority, heading, f"- Also failed when last run: {listed(list(work.also_failing), 4)}")
    if work.done and work.todos:
        yield quoted(detail, heading, "- Done: ", "; ".join(work.done), 240)
    for todo in work.todos[:6]:
        yield quoted(priority, heading, "- To do: ", todo, 160)
    if len(work.todos) > 6:
        yield fixed(priority, heading, f"- {len(work.todos) - 6} more to do: `passdown resume {work.id[:8]}`")
    said = "Its words before it was cut off" if work.cut_short else "Its account" if work.goal else "Last message"
    for label, text in (
        (f"{said}, from before its latest edits" if work.message_outdated else said, work.message),
        ("Afterwards", work.afterwards),
        ("Summary at its last compaction", work.summary),
    ):
        if text:
            yield quoted(detail, heading, f"- {label}: ", text, 400)
