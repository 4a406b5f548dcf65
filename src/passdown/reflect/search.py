"""Searches what was said and done in transcripts. It reads them in place, and keeps no index of them."""

import math
from collections import Counter
from collections.abc import Iterable

from passdown.base.secrets import mask
from passdown.harnesses.transcript import Transcript
from passdown.search.hit import Hit
from passdown.text import words

_PER_TRANSCRIPT = 2
_KEPT = 50


def search(transcripts: Iterable[Transcript], query: str, limit: int) -> list[Hit]:
    wanted = frozenset(map(words.stem, words.terms(query)[:64]))
    holding: Counter[str] = Counter()
    found, total = [], 0
    for transcript in transcripts if wanted else ():
        own = []
        for each in (transcript, *transcript.subagents):
            for step in each.steps:
                activity, total = step.activity, total + 1
                text = "\n".join(
                    filter(
                        None,
                        (
                            activity.command,
                            *activity.paths,
                            activity.text if activity.failed or not activity.tool else "",
                        ),
                    )
                )
                if not text.isascii() or any(map(text.lower().__contains__, wanted)):
                    split = words.split(text)
                    if shared := wanted.intersection(map(words.stem, set(split))):
                        holding.update(shared)
                        own.append(
                            (
                                shared,
                                len(split),
                                Hit(
                                    transcript.id,
                                    "transcript",
                                    text,
                                    "",
                                    0,
                                    created_at=step.at,
                                    path=f"{each.path}:{step.line}",
                                ),
                            )
                        )
        found += sorted(own, key=lambda entry: (-len(entry[0]), entry[1]))[:_KEPT]
    scored = [
        hit._replace(score=round(sum(math.log(1 + total / holding[w]) for w in shared) / (1 + size / 2000), 3))
        for shared, size, hit in found
    ]
    taken: Counter[str] = Counter()
    hits: list[Hit] = []
    for hit in sorted(scored, key=lambda hit: -hit.score):
        taken[hit.id] += 1
        if taken[hit.id] <= _PER_TRANSCRIPT and len(hits) < limit:
            hits.append(hit._replace(text=(text := mask(hit.text)[0]), snippet=words.snippet(text, query)))
    return hits
