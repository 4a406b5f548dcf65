"""Claude Code is corrected once, and the next day Codex is stopped before the same mistake, in a throwaway project.

Passdown is real. So that no agent or account is needed, the rest is stood in for: Claude Code by a transcript as it
leaves one, your model by its answer, and Codex by what it gives its hook.
tests/check/test_real.py runs the real programs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MISTAKE, CORRECTION, AGAIN = "npm install dayjs", "no, we use pnpm here. npm breaks the lockfile", "npm install zod"
YESTERDAY = (
    ("user", "Add a date library"),
    ("assistant", [{"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": MISTAKE}}]),
    ("user", [{"type": "tool_result", "tool_use_id": "1", "content": "added 1 package"}]),
    ("assistant", "I installed dayjs."),
    ("user", CORRECTION),
    ("assistant", "Redone with pnpm."),
)
ANSWER = {
    "kind": "constraint",
    "text": "Use pnpm, not npm.",
    "why": "npm breaks the lockfile",
    "quote": "we use pnpm here",
    "if_command": "^npm (install|i|ci)",
}

with tempfile.TemporaryDirectory() as folder:
    home, project = Path(folder).resolve() / "home", Path(folder).resolve() / "shop"
    project.mkdir()
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= {"HOME": str(home), "USERPROFILE": str(home), "PASSDOWN_DIR": str(project / ".passdown")}

    def passdown(*arguments, feed=None):
        command, given = [sys.executable, "-m", "passdown", *arguments], json.dumps(feed)
        return subprocess.check_output(command, cwd=project, env=environment, input=given, encoding="utf-8")

    def codex_runs(command):
        call = {"hook_event_name": "PreToolUse", "session_id": "today", "tool_name": "Bash"}
        answer = json.loads(passdown("hook", "codex", feed=call | {"tool_input": {"command": command}}) or "{}")
        return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "(Passdown says nothing.)")

    session = "7c1e04b2-5f0a-4c52-9d6e-0b8a3f6d2e91"
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 86400))
    (transcript := home / ".claude" / "projects" / "shop" / f"{session}.jsonl").parent.mkdir(parents=True)
    lines = (
        {"type": role, "cwd": str(project), "timestamp": at, "message": {"content": said}} for role, said in YESTERDAY
    )
    transcript.write_text("".join(json.dumps(line) + "\n" for line in lines))
    print(f"Yesterday Claude Code ran `{MISTAKE}`, and you said:\n\n  {CORRECTION}")

    passdown("init", "--harness", "codex")
    passdown("learn", "--packet")
    print("\n$ passdown learn    # here, a written answer stands in for your model")
    print(passdown("learn", "--answer", "-", feed=[ANSWER]))
    print(f"Today Codex is about to run `{AGAIN}`. It is stopped:\n\n{codex_runs(AGAIN)}")
    print(f"\nIt runs `pnpm add zod` instead. {codex_runs('pnpm add zod')}")
