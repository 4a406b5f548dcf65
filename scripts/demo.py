"""An engineer hands work to a tester, in a throwaway project, and the tester's start hook prints its brief."""

import json
import os
import shlex
import subprocess
import sys
import tempfile

STEPS = (
    'task create auth "Implement JWT authentication" --exit "Tests pass" --exit "Expired tokens are refused"',
    'note decision "Sign with RS256" --why "Other services verify the tokens" --role engineer',
    'note exclusion "Billing is frozen until the audit" --file billing/ --role director',
    'note failure "Refreshing in middleware loops on a 401" --role engineer',
    'task check auth "Tests pass"',
    'handoff --from engineer --to tester "Login works. Expiry is untested: set TOKEN_TTL=1."',
)

with tempfile.TemporaryDirectory() as folder:
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= {
        "HOME": folder,
        "USERPROFILE": folder,
        "PASSDOWN_AUTHOR": "demo",
        "PASSDOWN_DIR": os.path.join(folder, "store"),
    }

    def passdown(line, feed=""):
        command = [sys.executable, "-m", "passdown", *shlex.split(line)]
        return subprocess.run(
            command, cwd=folder, env=environment, input=feed, stdout=subprocess.PIPE, encoding="utf-8", check=True
        ).stdout

    for step in STEPS:
        print(f"$ passdown {step}")
        passdown(step)
    answer = json.loads(passdown("hook claude", json.dumps({"hook_event_name": "SessionStart", "session_id": "demo"})))
    print(
        f"\nThe next agent starts, and without asking is told:\n\n{answer['hookSpecificOutput']['additionalContext']}"
    )
