"""Reads Qwen Code's chats: JSON lines with Claude Code's envelope around Gemini's parts."""

import os
from collections.abc import Iterator
from glob import escape, glob

from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses.families import Member, own_entries, related
from passdown.harnesses.qwen import NAME, describe, projects, shell_result, subagents
from passdown.harnesses.transcript import (
    Position,
    Source,
    Transcript,
    ended_at,
    files_below,
    find,
    head,
    typed,
    unread,
    version_below,
    version_of,
)

_PERSONS = ("", "mid_turn_user_message", "realtime_message")  # other subtypes are schedules and notifications
_CANCELLED = "[Operation Cancelled]"
_ADDED = "\n\n&lt;passdown&gt;"


def version() -> str:
    return version_below(projects(), 3)


def discover() -> Iterator[Source]:
    members = []
    chats = glob(os.path.join(escape(projects()), "*", "chats"))
    for path in (path for folder in sorted(chats) for path in files_below(folder)):
        if path.endswith(".ledger.jsonl") or ".jsonl" not in os.path.basename(path):  # bookkeeping beside a chat
            continue
        first = head(path, "cwd")
        if not (id := as_text(first.get("sessionId"))) or "uuid" not in first:
            yield unread("qwen", path)
            continue
        children = find(subagents.folder_of(path, id), "agent-*.jsonl")
        source = Source(id, "qwen", path, as_text(first["cwd"]), ended_at(path), version_of(path, *children), children)
        opening = head(path, "message")
        parent = as_text(as_dict(opening.get("forkedFrom")).get("sessionId"))
        members.append(Member(source, parent, _identity(opening)))
    yield from related(members)


def _identity(entry: Json) -> str:
    return as_text(entry.get("uuid"))


def read(source: Source) -> Transcript:
    main = _read(source)
    for path in source.children:
        id = os.path.basename(path).removeprefix("agent-").removesuffix(".jsonl")
        main.subagents.append(agent := _read(source._replace(id=id, path=path, earlier=(), start=Position())))
        agent.agent = subagents.type_of(path) or "sub-agent"
        main.skipped += agent.skipped
    return main


def _read(source: Source) -> Transcript:
    transcript = Transcript(source.id, NAME, source.path, source.project)
    transcript.can_go_on = True
    for number, entry in own_entries(source, _identity, transcript.skipped):
        kind, subtype, at = (as_text(entry.get(name)) for name in ("type", "subtype", "timestamp"))
        parts = [as_dict(part) for part in as_list(as_dict(entry.get("message")).get("parts"))]
        transcript.branch = as_text(entry.get("gitBranch")) or transcript.branch
        id, parent = as_text(entry.get("uuid")), as_text(entry.get("parentUuid"))
        transcript.rewinds.branch(id, parent, number, is_prompt=kind == "user" and not subtype)
        if kind == "user":
            if subtype in _PERSONS and entry.get("provenance") != "system":
                transcript.said("prompt", number, at, _typed(entry, parts))
        elif kind == "assistant":
            tokens = as_dict(entry.get("usageMetadata")).get("candidatesTokenCount")
            transcript.used(as_text(entry.get("model")), _identity(entry) or str(number), tokens)
            _spoke(transcript, number, at, parts)
        elif kind == "tool_result":
            for part in parts:
                _answered(transcript, number, as_dict(part.get("functionResponse")), entry)
        elif kind != "system":
            transcript.skipped[f"unknown type {kind[:40]!r}"] += 1
        elif subtype == "chat_compression":
            transcript.said("compacted", number, at, _summary(entry))
    return transcript


def _typed(entry: Json, parts: list[Json]) -> str:
    """Hooks' context, reminders and the files that an `@` names are parts of their own."""
    shown = as_text(as_dict(entry.get("systemPayload")).get("displayText"))
    if shown and "[Pasted " not in shown:
        return shown
    texts = (as_text(part.get("text")) for part in parts)
    text = "\n".join(filter(None, (typed(text) for text in texts if not text.startswith("<qwen:"))))
    return text.partition("--- Content from referenced files ---")[0]


def _summary(entry: Json) -> str:
    history = as_list(as_dict(entry.get("systemPayload")).get("compressedHistory"))
    texts = (
        as_text(as_dict(part).get("text")) for message in history for part in as_list(as_dict(message).get("parts"))
    )
    return next((text for text in texts if "<state_snapshot>" in text), "")


def _spoke(transcript: Transcript, number: int, at: str, parts: list[Json]) -> None:
    transcript.said("stop", number, at, "".join(as_text(part.get("text")) for part in parts if not part.get("thought")))
    for call in filter(None, (as_dict(part.get("functionCall")) for part in parts)):
        id, name, arguments = as_text(call.get("id")), as_text(call.get("name")), as_dict(call.get("args"))
        if name == "tool_call":  # the bridge to a tool that was not declared
            name, arguments = as_text(arguments.get("name")), as_dict(arguments.get("arguments"))
        if not transcript.called(id, number, at, name, describe(name, arguments)):
            continue
        if name in ("agent", "task"):
            transcript.spawned.append(as_text(arguments.get("subagent_type")) or "general-purpose")
        elif name == "exit_plan_mode":
            transcript.planned(id, as_text(arguments.get("plan")))


def _answered(transcript: Transcript, number: int, result: Json, entry: Json) -> None:
    id, response = as_text(result.get("id")), as_dict(result.get("response"))
    output, failed = as_text(response.get("error") or response.get("output")).partition(_ADDED)[0], False
    if transcript.name_of(id) == "run_shell_command":
        output, failed = shell_result(output)
    if _CANCELLED in output[:200]:
        output = f"Cancelled by the user. {output}"  # in words by which a step is known never to have run
    transcript.answered(id, failed or "error" in response, output)
    answers = as_list(as_dict(as_dict(entry.get("toolCallResult")).get("resultDisplay")).get("answers"))
    if replies := [(as_text(each.get("question")), as_text(each.get("answer"))) for each in map(as_dict, answers)]:
        transcript.replied(id, number, replies)
