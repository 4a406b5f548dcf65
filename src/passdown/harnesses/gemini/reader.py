"""Reads one of Gemini CLI's chats: JSON lines in which a message is written again as it grows, or an older document."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from passdown.activity.activity import Moment
from passdown.base.clock import epoch
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses import gemini
from passdown.harnesses.transcript import MAX_LINE, Transcript, head, lines, loads, text_of, typed

_ENTRIES = ("type", "sessionId", "$set", "$patch", "$rewindTo")
_EDITOR = r"Here is (?:a summary of changes in )?the user's editor context.*?\n```(?=\n|\Z)"
_FILES = r"--- Content from referenced files ---.*?(?:--- End of content ---|\Z)"
_HINT = r"(?s)User (?:steering update|hints):\n<user_input>\n(.*?)\n</user_input>"
_NOT_SAID = (
    "I ran the following shell command:\n",
    "System: Please continue.",
    "Background execution update:\n",
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
)
_AT_ONCE = 0.1  # seconds


def document(path: str, skipped: Counter[str]) -> Json:
    text = bytearray()
    for _, line in lines(path, skipped):
        text += line
        if len(text) > MAX_LINE:
            skipped[f"document over {MAX_LINE >> 20} MB"] += 1
            return {}
    return loads(bytes(text), skipped)


def entries(path: str, skipped: Counter[str]) -> Iterator[tuple[int, Json]]:
    if head(path, "sessionId", 1) or ".jsonl" in path[-10:]:
        yield from ((number, loads(raw, skipped)) for number, raw in lines(path, skipped))
    else:
        yield 1, document(path, skipped)


def messages_in(entry: Json) -> list[Json]:
    return [entry] if "type" in entry else [*map(as_dict, as_list(as_dict(entry.get("$set", entry)).get("messages")))]


def words_of(message: Json) -> str:
    """Without the model's thoughts, or what was put beside the person's words."""
    content = message.get("content")
    text = gemini.typed(text_of([part for part in as_list(content) or [content] if not as_dict(part).get("thought")]))
    if message.get("type") == "user" and "<state_snapshot>" not in text:
        text = typed("\n".join(re.findall(_HINT, text)) or re.sub(f"(?s){_EDITOR}|{_FILES}", "", text))
    return "" if text.startswith(_NOT_SAID) else text


def _replies(name: str, arguments: Json, output: str) -> list[tuple[str, str]]:
    if name == "ask_user":
        questions = enumerate(as_list(arguments.get("questions")))
        asked = {str(n): as_text(as_dict(question).get("question")) for n, question in questions}
        answers = as_dict(loads(output, Counter()).get("answers"))
        return [(asked.get(n, ""), said) for n, answer in answers.items() if (said := as_text(answer))]
    feedback = re.match(r"(?s)Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored|\Z)", output)
    return [("", feedback[1])] if feedback and name == "exit_plan_mode" else []


class Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._spoken: dict[str, int] = {}  # each message's step
        self._copies: set[str] = set()
        self._command = ("", "")  # the last slash command, and what it stood for
        self._texts: set[tuple[Moment, str]] = set()
        self._retelling = False  # after a compaction, the history that it kept is written again under new ids

    def read(self) -> Transcript:
        transcript = self._transcript
        for number, entry in entries(transcript.path, transcript.skipped):
            if entry and not any(key in entry for key in _ENTRIES):
                transcript.skipped["line of an unknown shape"] += 1
            if (step := self._spoken.get(as_text(entry.get("$rewindTo")))) is not None:
                transcript.rewinds.add(transcript.steps[step].line, number)
            for message in messages_in(entry):
                self._take(number, message)
            self._retelling &= "type" in entry
        return transcript

    def _take(self, number: int, message: Json) -> None:
        transcript = self._transcript
        id, at, kind = (as_text(message.get(name)) for name in ("id", "timestamp", "type"))
        transcript.origin, text = id and f"{id} {at}", words_of(message)
        self._retelling &= kind in ("user", "gemini") and not message.get("model")
        if kind == "info" and text == "Request cancelled.":
            self._say("interrupt", number, at, id, "")
        elif kind == "user" and "<state_snapshot>" in text:
            self._say("compacted", number, at, id, text)
        elif kind == "user":
            self._say("prompt", number, at, id, self._typed(message, text))
        elif kind == "gemini":
            transcript.used(as_text(message.get("model")), id, as_dict(message.get("tokens")).get("output"))
            self._say("stop", number, at, id, text)
        elif kind not in ("info", "error", "warning"):
            transcript.skipped[f"unknown type {kind[:40]!r}"] += 1
        for call in map(as_dict, as_list(message.get("toolCalls"))):
            self._call(number, at, call)

    def _typed(self, message: Json, text: str) -> str:
        """What is sent in the person's place, such as a hook's reason, is shown as the input that began the turn."""
        if (given := message.get("displayContent")) is None or re.search(_HINT, text_of(message.get("content"))):
            return text
        shown = words_of(message | {"content": given}).strip()  # a hook's context is shown too
        if shown.startswith("/"):
            is_new = shown != self._command[0] or text == self._command[1]
            self._command = (shown, text) if is_new else self._command
            return shown * is_new
        first = next((word for word in shown.split() if not word.startswith("@")), shown[:1])
        return text if shown and (shown in text or ("@" in shown and first in text)) else ""

    def _say(self, kind: Moment, number: int, at: str, id: str, text: str) -> None:
        steps, before = self._transcript.steps, len(self._transcript.steps)
        if (id and id in self._copies) or (self._retelling and id not in self._spoken and (kind, text) in self._texts):
            self._copies.add(id)
            return
        self._transcript.said(kind, number, at, text)
        self._texts.add((kind, text))
        self._retelling |= kind == "compacted"
        if len(steps) == before or not id:
            return
        if self._spoken.setdefault(id, before) != before:
            steps[self._spoken[id]] = steps.pop()._replace(line=steps[self._spoken[id]].line)
        elif kind == "prompt" and before and steps[-2].activity.kind == "interrupt":
            with suppress(ValueError, OverflowError):
                if 0 < epoch(at) - epoch(steps[-2].at) < _AT_ONCE:  # cancelled before the prompt itself was logged
                    steps[-2:] = steps[-1], steps[-2]
                    self._spoken = {other: before if n == before - 1 else n for other, n in self._spoken.items()}
                    self._spoken[id] = before - 1

    def _call(self, number: int, at: str, call: Json) -> None:
        transcript = self._transcript
        name, arguments, id = as_text(call.get("name")), as_dict(call.get("args")), as_text(call.get("id"))
        if transcript.called(id, number, at, name, gemini.describe(name, arguments)) and name == "invoke_agent":
            transcript.spawned.append(as_text(arguments.get("agent_name")))
        for result in as_list(call.get("result"))[:1]:
            response = as_dict(as_dict(as_dict(result).get("functionResponse")).get("response"))
            output = as_text(response.get("error") or response.get("output"))
            transcript.answered(id, call.get("status") in ("error", "cancelled") or gemini.exit_failed(output), output)
            if replies := _replies(name, arguments, output):
                transcript.replied(id, number, replies)
