"""A rule is discussed with Claude Code, and weeks later Codex is told it, in a throwaway project.

The conversation is a transcript as Claude Code leaves it, and Codex's prompt is the payload that it gives its hook.
tests/harnesses/test_real.py does the same with the real programs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EARLIER = (
    ("user", "Invoice totals differ from the legacy ledger by a cent."),
    ("assistant", "`round_cents` rounds half cents up. Banker's rounding is the usual fix. Shall I use it?"),
    ("user", "No. Always round half cents down: the ledger does, and finance reconciles against it."),
    ("assistant", "Settled: `round_cents` uses ROUND_HALF_DOWN, to match the ledger."),
)
BUG = "Refund totals are a cent off the ledger when there are half cents. Fix the rounding."

with tempfile.TemporaryDirectory() as folder:
    home, project = Path(folder).resolve() / "home", Path(folder).resolve() / "shop"
    project.mkdir()
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= {"HOME": str(home), "USERPROFILE": str(home), "PASSDOWN_DIR": str(project / ".passdown")}

    def passdown(*arguments, feed=""):
        command = [sys.executable, "-m", "passdown", *arguments]
        return subprocess.run(
            command, cwd=project, env=environment, input=feed, stdout=subprocess.PIPE, encoding="utf-8", check=True
        ).stdout

    print("Three weeks ago, in Claude Code:\n")
    session, at = (
        "7c1e04b2-5f0a-4c52-9d6e-0b8a3f6d2e91",
        time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 21 * 86400)),
    )
    (transcript := home / ".claude" / "projects" / "shop" / f"{session}.jsonl").parent.mkdir(parents=True)
    with transcript.open("w") as file:
        for role, text in EARLIER:
            print(f"  {role}: {text}")
            print(
                json.dumps({"type": role, "cwd": str(project), "timestamp": at, "message": {"content": text}}),
                file=file,
            )

    past = json.loads(passdown("init", "--harness", "codex", "--json"))["past"]
    print(f"\n$ passdown init    # finds {past['conversations']} conversation; nobody has written a note")
    print(f"\nToday, in Codex:\n\n  user: {BUG}")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "today", "prompt": BUG}
    answer = json.loads(passdown("hook", "codex", feed=json.dumps(payload)))
    print(f"\nWithout asking, Codex is told:\n\n{answer['hookSpecificOutput']['additionalContext']}")
