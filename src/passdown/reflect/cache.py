"""Summaries and trends as plain JSON files, which people may read, edit or delete."""

import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, cast

from passdown.activity.policy import Policy
from passdown.base.clock import DAY, stamp
from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.files import read_json, read_text, write_file
from passdown.base.project import user_folder
from passdown.base.settings import Settings
from passdown.base.strings import is_name
from passdown.base.values import Json, as_dict, as_list, as_text, key_of, with_texts
from passdown.reflect.outcome import verdict
from passdown.reflect.schema import Evidence, Summary, Trend

RULES = 4  # raise it when summaries must be made again
_SHAPE: Json = {
    **dict.fromkeys(("project", "timestamp", "goal", "harness", "branch", "topics", "outcome_evidence", "version"), ""),
    **{
        name: []
        for name in (
            "frictions",
            "recommendations",
            "models_used",
            "agents_used",
            "tools_used",
            "subagents",
            "requests",
            "habits",
            "commands",
        )
    },
    **dict.fromkeys(("tool_calls", "tool_errors", "output_tokens"), 0),
    "calls_and_retries": {},
    "skipped": {},
    "workflow": "unknown",
    "agent": "main",
    "stuck": False,
}
_FRICTION: Json = {
    "kind": "reported",
    "cause": "",
    "text": "",
    "line": 0,
    "times": 1,
    "cost": 1,
    "causes": {},
    "fix": "",
    "path": "",
}
_REQUEST: Json = {
    **dict.fromkeys(("asked", "workflow", "model"), ""),
    **dict.fromkeys(("line", "calls", "retries", "corrections"), 0),
}


def _shaped(found: Json, shape: Json) -> Json:
    return found | {name: usual for name, usual in shape.items() if type(found.get(name)) is not type(usual)}


def _whole(found: Json) -> Summary:
    """With every field that analyses use, whoever wrote or edited the file."""
    summary = _shaped(found, _SHAPE)
    reported = [{"text": text, "cause": text.rstrip(".")} for text in summary["frictions"] if isinstance(text, str)]
    summary["evidence"] = [
        _shaped(as_dict(f), _FRICTION) for f in (as_list(found["evidence"]) if "evidence" in found else reported)
    ]
    summary["subagents"] = [
        _shaped(as_dict(agent), {k: _SHAPE[k] for k in ("agent", "stuck", "tool_calls", "calls_and_retries")})
        for agent in summary["subagents"]
    ]
    summary["requests"] = [_shaped(as_dict(request), _REQUEST) for request in summary["requests"]]
    if "copied_from" in found:
        summary["copied_from"] = list(map(as_text, as_list(found["copied_from"])))
    summary["success"] = found.get("success") if isinstance(found.get("success"), bool) else None
    summary["confidence"] = found["confidence"] if isinstance(found.get("confidence"), int | float) else 0.0
    summary["verdict"] = verdict(summary["success"], summary["confidence"])
    try:
        summary["timestamp"] = read_time(summary["timestamp"])
    except InvalidInput:
        summary["timestamp"] = ""
    return cast(Summary, summary)


def _slim(summary: Summary) -> Summary:
    """Without its texts, so that thousands can be held at once."""
    evidence: list[Evidence] = [{**f, "text": "", "causes": {}, "fix": "", "path": ""} for f in summary["evidence"]]
    return {
        **summary,
        "evidence": evidence,
        "frictions": [],
        "subagents": [],
        "requests": [],
        "commands": [],
        "topics": "",
    }


def folder_of(settings: Settings) -> str:
    folder = os.environ.get("PASSDOWN_REFLECTIONS_DIR") or settings.reflections_dir
    return os.path.expanduser(folder) if folder else os.path.join(user_folder("data"), "reflections")


class Cache:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.unreadable: list[str] = []

    def _path(self, session: str, folder: str = "sessions") -> str:
        return os.path.join(self.folder, folder, f"{session if is_name(session) else key_of(session)}.json")

    def sessions(self) -> list[str]:
        folder = os.path.join(self.folder, "sessions")
        return (
            sorted(name[:-5] for name in os.listdir(folder) if name.endswith(".json")) if os.path.isdir(folder) else []
        )

    def _read(self, path: str) -> Json | None:
        try:
            return as_dict(read_json(read_text(path), path)) if os.path.exists(path) else None
        except InvalidInput as error:
            self.unreadable.append(str(error))
            return None

    def load(self, session: str) -> Summary | None:
        found = self._read(self._path(session))
        return _whole({**found, "session": as_text(found.get("session")) or session}) if found else None

    def _write(self, path: str, value: Any) -> None:
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        write_file(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n", durable=False)

    def save(self, summary: Summary) -> None:
        self._write(self._path(summary["session"]), summary)

    def save_marks(self, session: str, marks: Iterable[str]) -> None:
        """Hashes of what a summary counts, by which a fork's copy is known once the transcript is gone."""
        self._write(self._path(session, "marks"), {"session": session, "marks": " ".join(sorted(marks))})

    def marks_of(self, session: str) -> list[str]:
        return as_text((self._read(self._path(session, "marks")) or {}).get("marks")).split()

    def marks(self, but: Iterable[str]) -> dict[str, frozenset[str]]:
        """Of each summary that is kept, and each that must not come back through a fork."""
        paths = {
            self._path(name, "marks") for name in (*self.sessions(), *self.left_by_earlier("forgotten", "sessions"))
        }
        kept = (self._read(path) for path in sorted(paths - {self._path(id, "marks") for id in but}))
        return {as_text(each.get("session")): frozenset(as_text(each.get("marks")).split()) for each in kept if each}

    def remove(self, session: str) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._path(session))

    def left_by_earlier(self, name: str, key: str) -> Any:
        """Release 1.1 kept here what was forgotten and rejected, and a project's work trees."""
        return (self._read(os.path.join(self.folder, f"{name}.json")) or {}).get(key) or ()

    def conformed(self, summary: Summary, policy: Policy, root: str) -> Summary | None:
        """What the policy leaves of a summary, in its file too. One whose transcript lives is then made again."""
        if summary["session"] in policy.kept_out.ids or policy.erases(root):
            self.remove(summary["session"])
            return None
        if not policy.key or not summary["version"] or summary.get("cleaned_by") == policy.key:
            return summary
        cleaned = with_texts(summary, lambda text: policy.clean(text, root))
        cleaned |= {"session": summary["session"], "project": summary["project"], "topics": ""}
        self.save(summary := cast(Summary, cleaned | {"version": "cleaned", "cleaned_by": policy.key}))
        return summary

    def has_trends(self) -> bool:
        return all(os.path.isdir(os.path.join(self.folder, period)) for period in ("weekly", "monthly"))

    def tidy(self, days: int, keep: int) -> int:
        """Write the trends, then prune by age and count; returns how many went. Files that others wrote are left."""
        summaries = [_slim(summary) for summary in map(self.load, self.sessions()) if summary]
        for period in ("weekly", "monthly"):
            for name, totals in trends(summaries, period).items():
                path = os.path.join(self.folder, period, f"{name}.json")
                old = self._read(path) or {}
                if old != totals and len(as_list(old.get("sessions"))) <= len(
                    totals["sessions"]
                ):  # else some were pruned
                    self._write(path, totals)
        ours = sorted((s for s in summaries if s["version"]), key=lambda s: str(s["timestamp"]), reverse=True)
        doomed = [
            s
            for position, s in enumerate(ours)
            if position >= keep or "" < s["timestamp"] < stamp(max(time.time() - days * DAY, 0))
        ]
        for path in (self._path(summary["session"], folder) for summary in doomed for folder in ("sessions", "marks")):
            with suppress(FileNotFoundError):
                os.remove(path)
        return len(doomed)


def trends(summaries: Sequence[Summary], period: str) -> dict[str, Trend]:
    """Totals for each ISO week (`2026-W05`) or month (`2026-01`)."""
    groups = defaultdict(list)
    for summary in summaries:
        with suppress(ValueError):
            year, week, _ = date.fromisoformat(summary["timestamp"][:10]).isocalendar()
            groups[f"{year}-W{week:02d}" if period == "weekly" else summary["timestamp"][:7]].append(summary)
    return {
        name: {
            "period": name,
            "sessions": sorted(summary["session"] for summary in group),
            "succeeded": sum(summary["success"] is True for summary in group),
            "failed": sum(summary["success"] is False for summary in group),
            "tool_calls": sum(summary["tool_calls"] for summary in group),
            "tool_errors": sum(summary["tool_errors"] for summary in group),
            "frictions": dict(
                sorted(Counter(friction["kind"] for summary in group for friction in summary["evidence"]).items())
            ),
        }
        for name, group in sorted(groups.items())
    }
