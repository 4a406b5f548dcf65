"""How an error was overcome before."""

from collections.abc import Collection

from passdown.past.quotation import Listener, Quotation, key_of, short_id
from passdown.store.past import PastFile, Row
from passdown.text import errors

_ROOM = 1200


def solved(past: PastFile, lines: list[str], listener: Listener) -> list[tuple[Row, int, int]]:
    """The latest first. An error that turns up in many conversations has as many causes."""
    for key in filter(None, map(errors.key_of, lines)):
        if 0 < len(found := [entry for entry in past.solving([key]) if listener.wants(entry[0])]) <= 5:
            return found
    return []


def quote(past: PastFile, found: list[tuple[Row, int, int]], seen: Collection[str], room: int) -> list[Quotation]:
    from passdown.past import talk
    from passdown.past.recall import excerpt, passages
    from passdown.text.everyday import is_everyday

    for row, first, last in found:
        if key_of(row.id) in seen:
            return []
        turns = talk.from_body(past.body(row.n)).turns[first : last + 1]
        parts = passages.of_turns(turns)
        asked = dict.fromkeys(passages.stems_in(turns[0].text[:400]), 0.6)
        rest = [p for p in parts if p.turn and p.who != "error" and (p.cues.reasons or not excerpt.is_narration(p))]
        telling = {stem for stem in asked if not is_everyday(stem)}
        # What was said next must be about the error, and more than one word of it: mostly the agent just went on.
        if any(
            len(part.stems & telling) + ((part.cues.mends or part.cues.because) and part.turn <= 2) >= 2
            or (part.cues.conclusions and part.turn == 1)
            for part in rest
        ):
            said = excerpt.choose(rest, asked, min(room, _ROOM))
            edited = list(dict.fromkeys(path for turn in turns[:-1] for path in turn.files))
            return [Quotation(row, short_id(past, row), said, edited=edited)] if said else []
    return []
