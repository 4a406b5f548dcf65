"""A transcript as pieces of work, each with what it cost. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from passdown.base.strings import clip
from passdown.harnesses.transcript import Step
from passdown.reflect.frictions import has_failed, is_stop
from passdown.reflect.schema import Request
from passdown.text.cues import ASSENT, WORKFLOWS, is_correction

_ASKED = 240


def workflow(asked: str) -> str:
    if re.match(r"/[\w:-]+(?: |$)", asked):
        return asked.split()[0]
    return next((name for name, said in WORKFLOWS.items() if re.search(said, asked.lower())), "a change")


def requests(steps: Sequence[Step]) -> list[Request]:
    """A go-ahead, a correction, and what is said on stopping the agent, all belong to the request before them."""
    starts: list[int] = []
    corrections: Counter[int] = Counter()
    stopped = False
    for at, step in enumerate(steps):
        if is_stop(step):
            corrections[len(starts)] += not stopped
            stopped = True
        elif step.activity.kind == "prompt":
            if starts and not stopped and is_correction(step.activity.text):
                corrections[len(starts)] += 1
            elif not starts or not (stopped or re.fullmatch(ASSENT, step.activity.text[:80])):
                starts.append(at)
            stopped = False
        elif step.activity.kind == "after" and step.activity.failed is False:
            stopped = False
    found: list[Request] = []
    for number, (start, end) in enumerate(pairwise([*starts, len(steps)]), 1):
        asked = clip(steps[start].activity.text, _ASKED)
        if calls := [step for step in steps[start:end] if step.activity.kind == "after"]:
            found.append(
                Request(
                    asked=asked,
                    line=steps[start].line,
                    workflow=workflow(asked),
                    model=Counter(step.activity.model for step in calls).most_common(1)[0][0],
                    calls=len(calls),
                    retries=sum(map(has_failed, calls)),
                    corrections=corrections[number],
                )
            )
    return found
