"""What the index holds of one conversation. Pure."""

import re

from passdown.activity.state import Progress
from passdown.base.strings import clip
from passdown.base.values import encode
from passdown.code import mentions
from passdown.past import links, sections
from passdown.past.index.ending import ending
from passdown.past.talk import Talk, to_body
from passdown.store.past import EndingRow, Entry, Row
from passdown.text import words
from passdown.text.reasons import Cues

_MAX_TOUCHES = 600


def entry(id: str, at: float, agent: str | None, talk: Talk) -> Entry:
    spoken = [turn for turn in talk.turns if turn.who != "error"]
    opening = next((turn for turn in spoken if len(words.terms(turn.text[:400])) >= 3), spoken[0])
    title = clip(re.sub(r"(?i)^implement the following plan:\W*", "", opening.text), 160)
    edited = list(dict.fromkeys(path for turn in talk.turns for path in turn.files))
    text = "\n".join(turn.text for turn in spoken)
    touches = [
        *((path, "") for path in (*edited, *mentions.paths(text))),
        *(("", name) for name in mentions.names(text)),
    ]
    theirs = "\n".join(turn.text for turn in spoken if turn.who == "person")
    weight = 0.3 + 0.1 * Cues(theirs).rules
    weight = min(weight + 0.05 * Cues(text).reasons, 1) if weight < 1 else 1
    passages = sections.for_index(sections.of_turns(talk.turns))
    return Entry(
        Row(0, id, "conversation", at, title, talk.harness, round(weight, 3), len(edited), None, None, agent),
        to_body(talk),
        (words.for_index(title), " ".join([*passages, words.for_index("\n".join(edited))])),
        touches[:_MAX_TOUCHES],
        links=[(links.MADE + title, False) for title in talk.commits],
        errors=talk.solved,
        passages=passages,
        ending=EndingRow(
            agent, talk.harness, at, talk.branch, Progress.from_json(talk.work).is_work, encode(end._asdict())
        )
        if agent and (end := ending(talk))
        else None,
    )
