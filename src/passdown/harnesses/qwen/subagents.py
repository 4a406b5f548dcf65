"""What Qwen Code keeps on disk of its sub-agents."""

import json
import os
import re

from passdown.activity.activity import Activity
from passdown.base.values import as_dict, as_text

SLOT = "${hook_context}"  # what `SubagentStart` says reaches only an agent whose definition has this


def _text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(256 << 10)
    except (OSError, ValueError):
        return ""


def _file_name(id: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", id)


def folder_of(transcript: str, session: str) -> str:
    project = os.path.dirname(transcript).removesuffix(f"{os.sep}archive")
    return os.path.join(os.path.dirname(project), "subagents", _file_name(session))


def type_of(transcript: str) -> str:
    """Of the sub-agent whose transcript that is. Empty for the helpers that Qwen Code starts by itself."""
    try:
        return as_text(as_dict(json.loads(_text(transcript.removesuffix(".jsonl") + ".meta.json"))).get("agentType"))
    except (ValueError, RecursionError):
        return ""


def starts_unbriefed(activity: Activity, cwd: str, home: str) -> bool:
    folder = folder_of(activity.transcript, activity.session)
    if not (kind := type_of(os.path.join(folder, f"agent-{_file_name(activity.agent)}.jsonl"))):
        return False
    definitions = (_text(os.path.join(each, "agents", f"{kind}.md")) for each in (os.path.join(cwd, ".qwen"), home))
    return SLOT not in next(filter(None, definitions), "")
