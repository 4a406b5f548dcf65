"""Who spoke, as far as that is the same in every harness. A reader has already left out what its own harness sends."""

import re
from collections.abc import Sequence

from passdown.harnesses.prompts import CHECK_OPENING, COMMANDS, PACKET_OPENING, REVISION_OPENING
from passdown.harnesses.transcript import Step
from passdown.harnesses.wrappers import unwrapped

_OURS = r"(?s)<(passdown|hook_context|system-reminder)>.*?(?:</\1>|\Z)"
_OWN_COMMANDS = tuple(prompt.partition("{}")[0][:40] for name, (_, prompt) in COMMANDS.items() if name != "remember")
_OBSERVING = "<observed_from_primary_session>"  # claude-mem
_TEMPLATE = r"(?s)You are (?:an?|the) .*?<([a-z]+[_-][\w-]+)>.*</\1>"


def without_ours(text: str) -> str:
    """What Passdown or a hook said is never anyone else's word, though a harness logs it or an agent repeats it."""
    return re.sub(_OURS, "", text).strip() if "<" in text else text


def is_persons(prompt: str) -> bool:
    return bool(unwrapped(prompt)) and not prompt.lstrip('"').startswith(_OWN_COMMANDS)


def is_a_tools_run(steps: Sequence[Step]) -> bool:
    """Whether a program held the conversation: Passdown with a packet, or one that fills in a template."""
    opening = next((step.activity.text for step in steps if step.activity.kind == "prompt"), "")
    only_answers = not any(step.activity.kind == "after" for step in steps)
    return (
        any(words in opening[:1000] for words in (PACKET_OPENING, REVISION_OPENING, CHECK_OPENING))
        or _OBSERVING in opening
        or (only_answers and bool(re.match(_TEMPLATE, opening)))
    )
