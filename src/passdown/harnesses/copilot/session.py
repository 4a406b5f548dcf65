"""What Copilot CLI's hooks leave out, from the folder that it keeps for a conversation."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from passdown.activity.activity import ToolUse
from passdown.base.files import tail
from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses.copilot.tools import left_running

_TAIL = 512 << 10
_PATIENCE = 0.4  # seconds
_MODELS = {
    "assistant.message": "model",
    "session.auto_mode_resolved": "chosenModel",
    "session.model_change": "newModel",
    "session.start": "selectedModel",
}

OWN_PROVIDER = "own"  # a transcript does not say which


def stop_reason(ending: Json) -> str:
    """What a hook gave as it sent the agent back to work."""
    return (
        as_text(as_dict(ending.get("output")).get("reason")).strip()
        if "Stop" in as_text(ending.get("hookType"))
        else ""
    )


class Recent:
    """The end of a transcript, as far as it concerns one agent."""

    def __init__(self, path: str, agent: str = "") -> None:
        self._lines, self._agent = tail(path, _TAIL), agent

    def _latest(self, *kinds: str) -> Iterator[Json]:
        marks = [f'"{kind}"'.encode() for kind in kinds]
        for line in reversed(self._lines):
            if any(mark in line for mark in marks):
                try:
                    event = as_dict(json.loads(line))
                except (ValueError, RecursionError):
                    continue
                if event.get("type") in kinds and as_text(event.get("agentId")) == self._agent:
                    yield as_dict(event.get("data")) | {"type": event["type"], "id": event.get("id")}

    def model(self) -> str:
        named = (as_text(event.get(_MODELS[event["type"]])) for event in self._latest(*_MODELS))
        return next((name for name in named if name not in ("", "auto")), "")

    def compaction(self) -> str:
        """It runs in the background, and no hook hears of its end."""
        return next((as_text(e["id"]) for e in self._latest("session.compaction_complete") if e.get("success")), "")

    def closing_message(self) -> str:
        last = next(self._latest("assistant.message", "session.task_complete", "user.message"), {})
        return "" if last.get("type") == "user.message" else as_text(last.get("content") or last.get("summary"))

    def command_in(self, shell: str) -> str:
        calls = [
            event.get("toolCallId")
            for event in self._latest("tool.execution_complete")
            if shell and left_running(as_text(as_dict(event.get("result")).get("content"))) == shell
        ]
        started = (event for event in self._latest("tool.execution_start") if event.get("toolCallId") in calls)
        return next(filter(None, (as_text(as_dict(event.get("arguments")).get("command")) for event in started)), "")

    def last_stop(self) -> Json:
        """The latest word of the stop hooks, unless a message has followed it."""
        events = self._latest("hook.start", "hook.end", "user.message")
        last = next((e for e in events if e["type"] == "user.message" or e.get("hookType") == "agentStop"), {})
        return {} if last.get("type") == "user.message" else last


def await_writing(path: str, moment: str) -> None:
    """The transcript is written, and first made, only in a pause. `moment` is the time in a hook's payload."""
    deadline = time.monotonic() + _PATIENCE
    while moment and os.path.isdir(os.path.dirname(path)) and time.monotonic() < deadline:
        written = b"".join(tail(path, 4096)).rpartition(b'"timestamp":"')[2][: len(moment)]
        if written >= moment.encode(errors="replace"):
            return
        time.sleep(0.02)


def todos(transcript: str) -> ToolUse:
    """The agent keeps them with SQL of its own, so they are read from its table."""
    import sqlite3
    from pathlib import Path

    with suppress(sqlite3.Error, ValueError):
        address = f"{Path(transcript).with_name('session.db').as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, timeout=_PATIENCE)) as db:
            rows = db.execute("SELECT id, title, status FROM todos ORDER BY rowid LIMIT 500").fetchall()
        listed = {str(id): (str(title), status != "done") for id, title, status in rows}
        return {"tool": "todo", "todos": listed, "all_todos": True}
    return {}
