"""Notes, their review, the inbox, and search."""

from collections import Counter
from urllib.parse import urlencode

from passdown import Note, Proposal
from passdown.api import Passdown
from passdown.base.errors import NotFound
from passdown.base.values import Json
from passdown.past.archive import KINDS as PAST
from passdown.web.pages.listing import PAGE, Given, Listing, filters, paged, searched

_BESIDE = 10  # of the past, beside notes and tasks


def notes(memory: Passdown, given: Given) -> Json:
    only, closed = filters(given, "kind", "task", "role"), bool(given.get("all"))
    if query := given.get("q", "").strip():
        found = searched(given, lambda most: memory.look_up(query, most, **only, closed=closed).written)
    elif given.get("linked"):
        found = paged(given, lambda limit, offset: memory.links.notes(kind=only["kind"], limit=limit + offset)[offset:])
    else:
        source = memory.personal if given.get("personal") else memory.notes
        found = paged(given, lambda limit, offset: source.list(**only, all=closed, limit=limit, offset=offset))
    doubts = {} if query else memory.doubts(found.rows)
    return {"listing": found, "doubts": doubts, "searching": bool(query), "open": sum(memory.notes.counts().values())}


def search(memory: Passdown, given: Given) -> Json:
    only, query, beside = filters(given, "kind", "task", "role"), given.get("q", ""), list[object]()

    def best(most: int) -> list[object]:
        found = memory.look_up(query, most, **only, closed=bool(given.get("all")))
        beside[:] = () if only["kind"] else found.past
        return [*(found.past if only["kind"] in PAST else found.written)]

    listing = searched(given, best)
    return {
        "listing": listing,
        "past": Listing(beside[:_BESIDE], more=len(beside) > _BESIDE),
        "sorts": PAST,
        "indexed": memory.past.status(),
    }


def note(memory: Passdown, given: Given) -> Json:
    try:
        subject, events, stale = memory.show(given["id"])
    except NotFound:
        if own := [each for each in memory.conversations.memories() if each.id == given["id"]]:
            return {"note": own[0], "is_memory": True, "events": []}
        raise
    if not isinstance(subject, Note):
        raise NotFound(f"{subject.id} is not a note")
    rivals = [mark for mark in memory.doubts([subject]).get(subject.id, ()) if mark.startswith("disagrees")]
    return {"note": subject, "stale": stale, "rivals": rivals, "events": events[::-1]}


def review(memory: Passdown, given: Given) -> Json:
    listing = paged(given, lambda limit, offset: memory.review(limit + offset, patient=False)[offset : offset + limit])
    others = {id: memory.notes.get(id) for each in listing.rows if (id := each.other or each.rival)}
    named = Counter(id for each in listing.rows for id in (each.id, each.other or each.rival) if id)
    return {"listing": listing, "others": others, "named": named}


def _proposals(memory: Passdown, decided: bool) -> list[Proposal]:
    return [each for each in memory.inbox.list(all=decided) if (each.status != "proposed") == decided]


def place_of(memory: Passdown, proposal: Proposal) -> str:
    """Its address: the tab and the page that it is on."""
    decided = proposal.status != "proposed"
    position = next((n for n, each in enumerate(_proposals(memory, decided)) if each.id == proposal.id), 0)
    return f"/inbox?{urlencode({'decided': '1' * decided, 'page': position // PAGE + 1})}#{proposal.id}"


def inbox(memory: Passdown, given: Given) -> Json:
    found = _proposals(memory, bool(given.get("decided")))
    listing = paged(given, lambda limit, offset: found[offset : offset + limit])
    lessons = any(each.basis == "reflection" for each in listing.rows)
    patterns = memory.reflection.report(last=500, all=True).patterns if lessons else ()
    replaced = {each.replaces for each in listing.rows if each.replaces and each.status == "proposed"}
    return {
        "listing": listing,
        "evidence": {pattern.id: pattern.evidence for pattern in patterns},
        "replaced": {id: memory.notes.get(id) for id in replaced},
    }
