"""Reads Gemini CLI's chats: JSON lines in which a message is written again as it grows, or one older JSON document."""

import os
from collections import Counter
from collections.abc import Iterator

from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses import builtin
from passdown.harnesses.gemini import NAME, describe, exit_failed, home, typed
from passdown.harnesses.transcript import (
    MAX_LINE,
    Source,
    Transcript,
    ended_at,
    find,
    head,
    lines,
    loads,
    text_of,
    version_below,
    version_of,
)


def _document(path: str, skipped: Counter[str]) -> Json:
    if os.path.getsize(path) > MAX_LINE:
        skipped[f"document over {MAX_LINE >> 20} MB"] += 1
        return {}
    with open(path, "rb") as file:
        return loads(file.read(), skipped)


def version() -> str:
    return version_below(os.path.join(home(), "tmp"), 2)


def discover() -> Iterator[Source]:
    for path in find(os.path.join(home(), "tmp"), os.path.join("*", "chats", "session-*.json*")):
        first, chats = head(path, "sessionId", 3), os.path.dirname(path)
        if "parentUuid" in first:  # a file is what it holds, wherever it lies
            yield Source(
                as_text(first["sessionId"]), "claude", path, as_text(first.get("cwd")), ended_at(path), version_of(path)
            )
        elif id := as_text((first or _document(path, Counter())).get("sessionId")):
            project = builtin.read(os.path.join(os.path.dirname(chats), ".project_root")).strip()
            children = find(os.path.join(chats, os.path.basename(id)), "*.jsonl")
            yield Source(id, "gemini", path, project, ended_at(path), version_of(path, *children), children)


def read(source: Source) -> Transcript:
    main = _read(Transcript(source.id, NAME, source.path, source.project))
    for path in source.children:
        main.subagents.append(agent := _read(Transcript(os.path.basename(path).partition(".")[0], NAME, path)))
        agent.agent = main.spawned[0] if len(set(main.spawned)) == 1 else "sub-agent"
    return main


def _read(transcript: Transcript) -> Transcript:
    if head(transcript.path, "sessionId", 1):
        entries = (
            (number, loads(raw, transcript.skipped)) for number, raw in lines(transcript.path, transcript.skipped)
        )
    else:
        entries = (entry for entry in [(1, _document(transcript.path, transcript.skipped))])
    spoken: dict[str, int] = {}
    for number, entry in entries:
        for message in [entry] if "type" in entry else as_list(as_dict(entry.get("$set", entry)).get("messages")):
            _take(transcript, number, as_dict(message), spoken)
    return transcript


def _take(transcript: Transcript, number: int, message: Json, spoken: dict[str, int]) -> None:
    id, at, kind = (as_text(message.get(name)) for name in ("id", "timestamp", "type"))
    if kind not in ("user", "gemini"):
        if kind not in ("info", "error", "warning"):
            transcript.skipped[f"unknown type {kind[:40]!r}"] += 1
        return
    transcript.used(as_text(message.get("model")), id, as_dict(message.get("tokens")).get("output"))
    text, before = typed(text_of(message.get("content"))), len(transcript.steps)
    transcript.said(
        "compacted" if "<state_snapshot>" in text else "prompt" if kind == "user" else "stop", number, at, text
    )
    if len(transcript.steps) > before and spoken.setdefault(id, before) != before:
        transcript.steps[spoken[id]] = transcript.steps.pop()
    for call in map(as_dict, as_list(message.get("toolCalls"))):
        name, arguments, call_id = as_text(call.get("name")), as_dict(call.get("args")), as_text(call.get("id"))
        if transcript.called(call_id, number, at, name, describe(name, arguments)) and name == "invoke_agent":
            transcript.spawned.append(as_text(arguments.get("agent_name")))
        for result in as_list(call.get("result"))[:1]:
            response = as_dict(as_dict(as_dict(result).get("functionResponse")).get("response"))
            output = as_text(response.get("error") or response.get("output"))
            transcript.answered(call_id, call.get("status") in ("error", "cancelled") or exit_failed(output), output)
