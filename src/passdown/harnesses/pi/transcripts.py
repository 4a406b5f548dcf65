"""Reads Pi's sessions. Each is a tree in one file, read in the order written: an abandoned branch happened too."""

import os
from collections import Counter
from collections.abc import Iterator

from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses import builtin
from passdown.harnesses.families import Member, own_entries, related
from passdown.harnesses.pi import NAME, describe, home, was_aborted
from passdown.harnesses.transcript import (
    Source,
    Transcript,
    ended_at,
    files_below,
    head,
    loads,
    text_of,
    unread,
    version_below,
    version_of,
)

_UNUSED = (
    *("session", "session_info", "model_change", "thinking_level_change", "label", "usage", "context_edit"),
    *("custom", "custom_message", "branch_summary"),
)
# `bashExecution` is a command that the person ran, not the agent.
_UNUSED_ROLES = ("system", "custom", "hookMessage", "bashExecution", "branchSummary", "compactionSummary")


def _folders() -> list[str]:
    settings = loads(builtin.read(os.path.join(home(), "settings.json")), Counter())
    chosen = os.environ.get("PI_CODING_AGENT_SESSION_DIR", ""), as_text(settings.get("sessionDir"))
    return [os.path.join(home(), "sessions"), *filter(os.path.isabs, map(os.path.expanduser, chosen))]


def version() -> str:
    return " ".join(version_below(folder, 4) for folder in _folders())


def discover() -> Iterator[Source]:
    headers = {}
    for path in (path for folder in _folders() for path in files_below(folder)):
        header = head(path, "cwd", 3)
        if header.get("type") == "session" and as_text(header.get("id")):
            headers[path] = header
        else:
            yield unread("pi", path)
    ids = {os.path.basename(path): header["id"] for path, header in headers.items()}
    members = []
    for path, header in headers.items():
        source = Source(header["id"], "pi", path, as_text(header["cwd"]), ended_at(path), version_of(path))
        # By the file's name, since its folder may have moved.
        parent = os.path.basename(as_text(header.get("parentSession") or header.get("branchedFrom")))
        opening = _identity(head(path, "parentId", 5))
        members.append(Member(source, ids.get(parent, parent), opening, as_text(header.get("timestamp"))))
    yield from related(members)


def _identity(entry: Json) -> str:
    """An id is short, and unique only in its file. The oldest entries have none."""
    at = as_text(entry.get("timestamp"))
    return at and f"{at} {as_text(entry.get('id'))}"


def read(source: Source) -> Transcript:
    transcript = Transcript(source.id, NAME, source.path, source.project)
    transcript.can_go_on = True
    for number, entry in own_entries(source, _identity, transcript.skipped):
        kind, at = as_text(entry.get("type")), as_text(entry.get("timestamp"))
        id, parent, is_prompt = (
            entry.get("id"),
            entry.get("parentId"),
            as_dict(entry.get("message")).get("role") == "user",
        )
        transcript.rewinds.branch(as_text(id), as_text(parent), number, is_prompt=is_prompt)
        if kind == "message":
            _take(transcript, number, at, as_dict(entry.get("message")))
        elif kind == "compaction":
            transcript.said("compacted", number, at, as_text(entry.get("summary")))
        elif kind not in _UNUSED:
            transcript.skipped[f"unknown type {kind[:40]!r}"] += 1
    return transcript


def _take(transcript: Transcript, number: int, at: str, message: Json) -> None:
    role, content = as_text(message.get("role")), message.get("content")
    if role == "user":
        transcript.said("prompt", number, at, text_of(content))
    elif role == "assistant":
        transcript.provider = as_text(message.get("provider")) or transcript.provider
        transcript.used(as_text(message.get("model")), str(number), as_dict(message.get("usage")).get("output"))
        transcript.said("stop", number, at, text_of(content))
        if message.get("stopReason") == "aborted":
            transcript.said("interrupt", number, at)
        elif message.get("stopReason") != "error":  # the calls of an answer that broke off are never run
            for block in map(as_dict, as_list(content)):
                if block.get("type") == "toolCall":
                    _called(transcript, number, at, block)
    elif role == "toolResult":
        for call in map(as_dict, as_list(as_dict(message.get("nestedCalls")).get("calls"))):
            _called(transcript, number, at, call)
            transcript.answered(as_text(call.get("id")), call.get("status") == "error", as_text(call.get("error")))
        output = text_of([block for block in as_list(content) if not text_of([block]).startswith("<passdown>")])
        if (failed := bool(message.get("isError"))) and was_aborted(output):
            output = f"Cancelled by the user. {output}"  # in words by which a step is known never to have run
        transcript.answered(as_text(message.get("toolCallId")), failed, output)
    elif role not in _UNUSED_ROLES:
        transcript.skipped[f"unknown role {role[:40]!r}"] += 1


def _called(transcript: Transcript, number: int, at: str, call: Json) -> None:
    name = as_text(call.get("name"))
    transcript.called(as_text(call.get("id")), number, at, name, describe(name, as_dict(call.get("arguments"))))
