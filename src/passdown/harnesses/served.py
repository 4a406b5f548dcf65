"""Claude Code's `mcp_tool` hooks, which the MCP server answers with no new process.

They cannot fall back by themselves, so each has a command hook beside it. That stands aside while the server's mark
names a living process. Where both run, `calling.is_repeat` lets one of them answer.
"""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress

from passdown.base import system
from passdown.base.clock import DAY
from passdown.base.files import write_file
from passdown.base.project import user_folder
from passdown.base.values import Json, as_text
from passdown.harnesses.calling import BY_SERVER

TOOL = "hook"
EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
_AS_JSON = ("tool_input", "is_interrupt")
_FIELDS = (
    *("hook_event_name", "session_id", "agent_id", "agent_type", "transcript_path", "cwd", "effort.level"),
    *("tool_name", "tool_use_id", "error", "tool_response.stdout", "tool_response.stderr", "tool_response.task.id"),
    *_AS_JSON,
)
HOOK: Json = {
    "type": "mcp_tool",
    "server": "passdown",
    "tool": TOOL,
    "input": {field: f"${{{field}}}" for field in _FIELDS},
    "timeout": 10,
}
# Within `eval`, so that PowerShell can parse the line and go on. `cat` spares the harness a broken pipe.
UNLESS_SERVED = (
    'eval \'{ read -r pid <"${XDG_DATA_HOME:-$HOME/.local/share}/passdown/serving/$PPID-$CLAUDE_CODE_SESSION_ID"'
    " && kill -0 $pid; } 2>/dev/null && exec cat >/dev/null' ; "
)


def payload(arguments: Mapping[str, object]) -> Json:
    """As a command would have been given it. Every field arrives as text, and a missing one as empty."""
    whole: Json = {BY_SERVER: True}
    for field in _FIELDS:
        if value := as_text(arguments.get(field)):
            *above, name = field.split(".")
            inner = whole
            for each in above:
                inner = inner.setdefault(each, {})
            with suppress(ValueError, RecursionError):
                inner[name] = json.loads(value) if field in _AS_JSON else value
    return whole


def mark(session: str) -> None:
    """Tells this conversation's command hooks that this process answers for them."""
    folder = os.path.join(user_folder("data"), "serving")
    path = os.path.join(folder, f"{os.getppid()}-{session}")
    if system.WINDOWS or not session.replace("-", "").isalnum():
        return
    with suppress(OSError), open(path) as file:
        if file.read() == f"{os.getpid()}\n":
            return
    with suppress(OSError):
        os.makedirs(folder, exist_ok=True)
        write_file(path, f"{os.getpid()}\n", durable=False)
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - DAY:  # one that is still in use is written again
                    os.remove(entry.path)
