"""What the harnesses' hook formats share."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, cast

from passdown.activity.activity import Activity, Edit, Moment, Reply, Tool, ToolUse
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses.protocol import Headless, Loading, Request, Sighting, Transcripts

if TYPE_CHECKING:
    from passdown.harnesses.plan import Plan, Target
    from passdown.memory.note import Note

EVENTS: Mapping[str, Moment] = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PostCompact": "compacted",
    "Stop": "stop",
    "SubagentStop": "end",
    "SessionEnd": "end",
}
Given = TypeVar("Given")
# The names that edit tools give to what is replaced, to what replaces it, and to a whole file's content.
_TEXTS = (
    ("old_string", "oldString", "old_str", "oldText", "old_text"),
    ("new_string", "newString", "new_str", "newText", "new_text", "new_source"),
    ("content", "contents", "file_text"),
)


def folder(variable: str, *default: str) -> str:
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), *default)


def version_in(text: str | None) -> str | None:
    """Only digits are taken from the environment, never whatever else the variable holds."""
    parts = next((w for w in (text or "").split("_") if w[:1].isdigit()), "").replace("-", ".").split(".")[:3]
    return ".".join(parts) if len(parts) == 3 and all(part.isdigit() for part in parts) else None


def envelope(payload: Json, kinds: Mapping[str, Moment] = EVENTS) -> Activity | None:
    """The fields that every command hook has."""
    if (kind := kinds.get(as_text(payload.get("hook_event_name")))) is None:
        return None
    text = (
        as_text(payload.get(name))
        for name in ("prompt_response", "prompt", "last_assistant_message", "compact_summary")
    )
    return Activity(
        kind,
        as_text(payload.get("session_id")),
        agent=as_text(payload.get("agent_id")),
        agent_type=as_text(payload.get("agent_type")),
        source=as_text(payload.get("source")),
        model=as_text(payload.get("model")),
        effort=as_text(as_dict(payload.get("effort")).get("level")),
        transcript=as_text(payload.get("transcript_path")),
        text=next(filter(None, text), ""),
        call=as_text(payload.get("tool_use_id")),
        is_interrupted=payload.get("status") == "aborted",
    )


def from_plugin(payload: Json) -> Activity | None:
    """Our own plugins send the same shape. Their harnesses cannot send an agent back."""
    activity = envelope(payload, {**EVENTS, "Load": "load"})
    return activity and activity._replace(hands_back="never")


def for_plugin(output: Json, reply: Reply) -> Json:
    return output | ({"rules": True} if reply.has_rules else {})


def on_file(tool: Tool, path: object, arguments: Json) -> ToolUse:
    parts = [arguments, *map(as_dict, as_list(arguments.get("edits"))[:200])]
    edits = [edit for part in parts if (edit := _edit(as_text(part.get("filePath") or path), part))]
    passages = [text for edit in edits[:20] if edit.old is not None for text in (edit.old, edit.new) if text]
    return {
        "tool": tool,
        "paths": [path] if path and isinstance(path, str) else [],
        "passages": passages,
        "edits": edits,
    }


def _edit(path: str, part: Json) -> Edit | None:
    old, new, whole = (next((part[n] for n in names if isinstance(part.get(n), str)), None) for names in _TEXTS)
    return Edit(path, old or "", new) if new is not None else None if whole is None else Edit(path, None, whole)


def named(describe: Callable[[str, Given], ToolUse]) -> Callable[[str, Given], ToolUse]:
    """For a harness's description of its tools, which then also has the call as it was made."""
    return lambda name, given: {**describe(name, given), "name": name, "given": given}


def todo_list(items: object, field: str) -> ToolUse:
    listed = [as_dict(item) for item in as_list(items)]
    todos = {
        str(n): (as_text(i.get(field)), i.get("status") not in ("completed", "cancelled")) for n, i in enumerate(listed)
    }
    return {"tool": "todo", "todos": todos, "all_todos": True}


def own_call(name: str, arguments: Json) -> ToolUse:
    return {
        "tool": "own",
        "records": name.endswith(("_note", "_handoff", "_role_memory_save")),
        "command": " ".join(map(str, arguments.values())),
    }


def patched(patch: str) -> ToolUse:
    """The files that an `apply_patch` changes, and what each of its hunks replaces."""
    marks = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
    paths = [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(marks)]
    passages = []
    for hunk in patch.split("\n@@")[1:20]:
        heading, *lines = hunk.partition("\n***")[0].split("\n")
        first = next((at for at, line in enumerate(lines) if line[:1] in ("+", "-")), 0)
        removed = next((line[1:] for line in lines if line[:1] == "-" and line[1:].strip()), "")
        passages.append(removed.strip() or (lines[first - 1][1:].strip() if first else "") or heading.strip())
    return {"tool": "edit", "paths": paths, "passages": list(filter(None, passages)), "edits": edits_in(patch)}


def edits_in(patch: str, path: str = "") -> list[Edit]:
    """Of an `apply_patch`, or of one file's unified diff."""
    hunks: list[tuple[str, list[str]]] = [(path, [])]
    for line in patch.split("\n"):
        if line.startswith(("*** ", "@@")):
            path = line.partition(": ")[2].strip() if line.startswith("***") and ": " in line else path
            hunks.append((path, []))
        else:
            hunks[-1][1].append(line)
    sides = (
        (path, ["\n".join(x[1:] for x in lines if x[:1] in kept) for kept in (("-", " "), ("+", " "))])
        for path, lines in hunks
    )
    return [Edit(path, old, new) for path, (old, new) in sides if path and old != new]


class CommandHooks:
    """Defaults for a `Harness`. `hooks` maps each event that is hooked to its matcher of tools.

    What no hook needs lies in modules of the harness's package, which load on demand: `setup`, and those in `parts`.
    """

    key: str
    hooks: Mapping[str, str | None] = {}
    parts: Sequence[str] = ()
    loading = Loading()

    def home(self) -> str:
        return os.path.join(os.path.expanduser("~"), f".{self.key}")

    def folder(self, payload: Json) -> str | None:
        return as_text(payload.get("cwd")) or None

    def parse(self, payload: Json) -> Activity | None:
        return envelope(payload)

    def answer(self, payload: Json, reply: Reply) -> Json:
        if reply.refusal and payload["hook_event_name"] == "Stop":
            return {"decision": "block", "reason": reply.refusal, "systemMessage": reply.notice}
        specific = {"additionalContext": reply.context} if reply.context else {}
        if reply.refusal:
            specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
        output: Json = (
            {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **specific}} if specific else {}
        )
        return output | ({"systemMessage": reply.notice} if reply.notice else {})

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        return None

    def in_mcp(self, meta: Json) -> Sighting:
        return Sighting()

    def instructions(self, root: str) -> list[str]:
        return []

    def is_present(self, project: Project) -> bool:
        from shutil import which

        return bool(which(self.key)) or any(
            map(os.path.isdir, (self.home(), os.path.join(project.root, f".{self.key}")))
        )

    def samples(self, folder: str) -> Mapping[str, Json]:
        usual = {"session_id": "doctor", "cwd": folder, "source": "startup"}
        return {event: {"hook_event_name": event, **usual} for event in self.hooks}

    def _part(self, name: str) -> Any:
        return import_module(f"{type(self).__module__}.{name}")

    def plan(self, target: "Target") -> "Plan":
        return cast("Plan", self._part("setup").plan(target))

    def transcripts(self) -> Transcripts | None:
        return self._part("transcripts") if "transcripts" in self.parts else None

    def memories(self, project: Project) -> Sequence["Note"]:
        return self._part("memories").read(project) if "memories" in self.parts else ()

    def headless(self, folder: str, system: str, model: str | None) -> Headless | None:
        return self.run_for(Request(folder, system, model)) if "headless" in self.parts else None

    def run_for(self, request: Request) -> Headless | None:
        if "headless" in self.parts:
            return cast(Headless, self._part("headless").headless(request))
        return self.headless(*request[:3])
