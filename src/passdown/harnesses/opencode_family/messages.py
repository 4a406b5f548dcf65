"""One shape for a message, whichever layout held it, and what it adds to a transcript."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses.opencode_family.tools import describe
from passdown.harnesses.transcript import Transcript, text_of, typed

_SAME_MOMENT = 60_000
_NO_TALK = ("synthetic", "system", "idle")
_SILENT_PARTS = ("reasoning", "step-start", "step-finish", "snapshot", "patch", "file", "agent", "retry", "compaction")
_FEEDBACK = r"(?s)The user rejected permission .{0,80}?with the following feedback: (.*)"
_MID_TURN = r"(?s)\s*<system-reminder>\s*The user sent the following message:(.*?)(?:Please address this|</system-rem)"


class Message(NamedTuple):
    """As the tables `message` and `part` have it. `at` is in milliseconds."""

    id: str
    at: float
    info: Json
    parts: list[Json]

    @property
    def is_users(self) -> bool:
        return self.info.get("role") == "user"

    @property
    def mark(self) -> Hashable:
        """What a fork's copy has in common with it. Ids differ, and an answer may have grown since."""
        return self.at, self.is_users, self.is_users and _typed(self)


def milliseconds(value: object) -> float:
    return value if isinstance(value, int | float) and 0 <= value < 1e14 else 0


def time_of(at: float) -> str:
    return stamp(at / 1000) if at else ""


def from_entry(id: str, at: float, kind: str, entry: Json, skipped: Counter[str]) -> Message | None:
    """From the newer layout, where one row holds a whole message."""
    if kind == "user":
        return Message(id, at, {"role": "user"}, [{"type": "text", "text": entry.get("text")}])
    if kind == "compaction":
        return Message(id, at, {"summary": True}, [{"type": "text", "text": entry.get("summary")}])
    if kind == "shell":  # a command that the person ran
        output = entry.get("output")
        state = {"input": entry, "output": as_dict(output).get("output", output), "metadata": entry}
        return Message(id, at, {}, [{"type": "tool", "tool": "bash", "callID": entry.get("callID"), "state": state}])
    if kind == "assistant":
        model = as_dict(entry.get("model"))
        info = entry | {"modelID": model.get("id"), "providerID": model.get("providerID")}
        return Message(id, at, info, [_part(as_dict(block)) for block in as_list(entry.get("content"))])
    if kind not in _NO_TALK and not kind.endswith("-switched"):
        skipped[f"message of an unknown type ({kind[:40]})"] += 1
    return None


def _part(block: Json) -> Json:
    if block.get("type") != "tool":
        return block
    state = as_dict(block.get("state"))
    result = {
        "output": state.get("output") or text_of(state.get("content")),
        "error": as_dict(state.get("error")).get("message") or state.get("error"),
        "metadata": as_dict(state.get("structured")) | as_dict(state.get("metadata")),
    }
    return {"type": "tool", "tool": block.get("name"), "callID": block.get("id"), "state": state | result}


def _content(message: Message) -> Hashable:
    if message.is_users:
        return _typed(message)
    calls = tuple(as_text(part.get("callID")) for part in message.parts if part.get("type") == "tool")
    return calls or (text_of([part for part in message.parts if part.get("type") == "text"]),)


def merged(layouts: Sequence[list[Message]]) -> list[Message]:
    """A migration keeps a message's id. A version that wrote both layouts at once did not."""
    found: list[Message] = []
    for layout in layouts:
        if not (found and layout):
            found = found or layout
            continue
        ids, migrated, unpaired = {each.id for each in found}, {each.id for each in layout}, defaultdict(list)
        for message in (message for message in found if message.id not in migrated):
            unpaired[_content(message)].append(message.at)
        for message in (message for message in layout if message.id not in ids):
            times = unpaired[_content(message)]
            if twins := [at for at in times if abs(at - message.at) < _SAME_MOMENT]:
                times.remove(twins[0])
            else:
                found.append(message)
        found.sort(key=lambda message: message.at)
    return found


def _words(part: Json) -> str:
    """The person's own, of a part of their message."""
    if part.get("type") == "subtask":  # a command that a sub-agent carries out
        return f"/{command}" if (command := as_text(part.get("command"))) else as_text(part.get("prompt"))
    if comment := as_dict(as_dict(part.get("metadata")).get("opencodeComment")):  # on lines of a file, in the app
        return f"{as_text(comment.get('path'))}: {as_text(comment.get('comment'))}"
    text = as_text(part.get("text")) if part.get("type") == "text" else ""
    if wrapped := re.match(_MID_TURN, text):
        return wrapped[1].strip()
    return "" if part.get("synthetic") or part.get("ignored") else text


def _typed(message: Message) -> str:
    return "\n".join(filter(None, (typed(_words(part)) for part in message.parts)))


def add(transcript: Transcript, number: int, message: Message) -> None:
    info, at = message.info, time_of(message.at)
    if message.is_users:
        transcript.said("prompt", number, at, _typed(message))
        return
    if not (is_summary := info.get("summary") is True):
        transcript.agent = as_text(info.get("agent") or info.get("mode")) or transcript.agent
    if model := as_text(info.get("modelID")):
        name = f"{as_text(info.get('providerID'))}/{model}".lstrip("/")
        transcript.used(name, message.id, as_dict(info.get("tokens")).get("output"))
    for position, part in enumerate(message.parts):
        if (kind := as_text(part.get("type"))) == "tool":
            _call(transcript, f"{message.id}:{position}", number, at, part)
        elif kind == "text":
            if not part.get("synthetic"):
                transcript.said("compacted" if is_summary else "stop", number, at, as_text(part.get("text")))
        elif kind and kind not in _SILENT_PARTS:
            transcript.skipped[f"part of an unknown type ({kind[:40]})"] += 1
    error = as_dict(info.get("error"))
    if (
        error.get("name") == "MessageAbortedError"
        or error.get("type") == "aborted"
        or error.get("message") == "Provider turn interrupted"
    ):
        transcript.said("interrupt", number, at)


def _call(transcript: Transcript, call: str, number: int, at: str, part: Json) -> None:
    name, state = as_text(part.get("tool")), as_dict(part.get("state"))
    arguments, result = as_dict(state.get("input")), as_dict(state.get("metadata"))
    transcript.called(call, number, at, name, describe(name, arguments))
    failed = state.get("status") == "error" or bool(result.get("exit") or result.get("exitCode"))
    transcript.answered(call, failed, as_text(state.get("error") or state.get("output")))
    if name in ("task", "subagent"):
        transcript.spawned.append(as_text(arguments.get("subagent_type") or arguments.get("agent")) or "general")
    if feedback := re.search(_FEEDBACK, as_text(state.get("error"))):
        transcript.replied(call, number, [("", feedback[1])])
    elif name == "question":
        pairs = zip(as_list(arguments.get("questions")), as_list(result.get("answers")), strict=False)
        replies = [(as_text(as_dict(q).get("question")), text_of(a).replace("\n", ", ")) for q, a in pairs]
        if replies := [reply for reply in replies if reply[1]]:
            transcript.replied(call, number, replies)
