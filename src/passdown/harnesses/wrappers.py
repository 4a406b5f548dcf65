"""Finds a person's words inside what harnesses and editors put around them. Pure."""

import json
import re
from contextlib import suppress

_INJECTED = (
    "# AGENTS.md instructions",
    "# Context from my IDE setup",
    "Base directory for this skill",
    "Caveat: The messages below",
    "This session is being continued",
    "Another language model started",
    "Operation stopped by hook",
    "Stop hook feedback",
)
_OPENING = r"<([a-z]+[_-][\w-]+|passdown|skill|image)\b[^>\n]{0,200}>"
_THEIRS = ("user_query", "user_input", "user_message", "user_request")  # what these hold is the person's own
# What is put before a person's words. Any other tag opens a notice, and what follows it belongs to that.
_CONTEXT = (
    r"passdown|skill|image|ide_\w+|system[-_](?:reminder|note|instructions?)|local-command-caveat|current_datetime|"
    r"[\w-]+[-_](?:context|details|files?|data|info|selection|instructions)"
)
_ANYWHERE = r"(?s)<(system-reminder|system_note|ide_[a-z_]+|environment_context)>.*?(?:</\1>|\Z)"
_REQUEST = r"(?m)^## My request(?: for \w+)?:"  # after sections on open files, selections, attachments or comments


def _command(text: str) -> str:
    name, arguments = (re.search(f"(?s)<command-{tag}>(.*?)</command-{tag}>", text) for tag in ("name", "args"))
    given = arguments[1].strip() if arguments else ""
    return f"{name[1]} {given}".strip() if name and (given or text.startswith("<command-message>")) else ""


def _inner(text: str) -> str:
    """Without its first wrapper."""
    if text.startswith("# ") and len(sections := re.split(_REQUEST, text)) > 1:
        return sections[-1]
    if not (opening := re.match(_OPENING, text)):
        return text
    inside, closed, after = text[opening.end() :].partition(f"</{opening[1]}>")
    if opening[1] in _THEIRS:
        return inside
    if not closed and inside.startswith(" "):  # a tag that opens a sentence is what the person is talking about
        return text
    return after if re.fullmatch(_CONTEXT, opening[1]) else ""


def _is_record(text: str) -> bool:
    """Such as the entry that a background task makes in the queue of prompts."""
    with suppress(ValueError, RecursionError):
        return text.startswith("{") and isinstance(json.loads(text), dict)
    return False


def unwrapped(text: str) -> str:
    text = text.strip()
    if text.startswith("<") and "<command-name>" in text[:300]:
        return _command(text)
    while (inner := _inner(text).strip()) != text:
        text = inner
    return "" if text.startswith(_INJECTED) or _is_record(text) else re.sub(_ANYWHERE, "", text).strip()
