import json
import subprocess
import sys

STUCK = """
import time
from passdown import api, hooks
api.Passdown.observe = lambda *_: time.sleep(30)
hooks.run("claude")
"""


def test_the_hook_that_ends_a_conversation_gives_up_before_claude_code_would_kill_it(hooked):
    payload = json.dumps({"hook_event_name": "SessionEnd", "session_id": "one"})
    subprocess.run([sys.executable, "-c", STUCK], input=payload, text=True, cwd=hooked.path, check=True)
    assert "gave up after 1.3 s" in (hooked.store / "faults.log").read_text()
