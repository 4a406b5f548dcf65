"""Small transcripts in Claude Code's format."""

import json
import time

from passdown.base.clock import stamp

EDIT, TEST = ("Edit", {"file_path": "a.py"}, None), {"command": "pytest"}
LINT = "Exit code 1\nsrc/a.py:3:1: F401 `os` imported but unused RAW_OUTPUT"


def lines_of(session, project, *steps, days_ago=1.0):
    """A step is a prompt, [the agent's words], or (tool, input, error or None)."""
    lines = []

    def add(type, message):
        at = stamp(time.time() - days_ago * 86400 + len(lines))
        lines.append(
            {
                "type": type,
                "uuid": f"{session}-{len(lines)}",
                "sessionId": session,
                "cwd": str(project),
                "gitBranch": "main",
                "timestamp": at,
                "message": message,
            }
        )

    for step in steps:
        if isinstance(step, str):
            add("user", {"content": step})
            continue
        if isinstance(step, list):
            add("assistant", {"id": f"m-{len(lines)}", "content": [{"type": "text", "text": step[0]}]})
            continue
        call = f"call-{session}-{len(lines)}"
        use = {"type": "tool_use", "id": call, "name": step[0], "input": step[1]}
        add("assistant", {"id": f"m-{call}", "model": "m", "usage": {"output_tokens": 5}, "content": [use]})
        add(
            "user",
            {
                "content": [
                    {"type": "tool_result", "tool_use_id": call, "is_error": bool(step[2]), "content": step[2] or "ok"}
                ]
            },
        )
    return lines


def save(home, session, lines):
    (path := home / ".claude" / "projects" / "p" / f"{session}.jsonl").parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def linting(home, session, project, *, fails=True, days_ago=1.0):
    check, edit = {"command": "make lint"}, ("Edit", {"file_path": f"{project}/a.py"}, None)
    trouble = [("Bash", check, LINT), edit] if fails else []
    return save(
        home,
        session,
        lines_of(session, project, "Tidy the parser", edit, *trouble, ("Bash", check, None), days_ago=days_ago),
    )
