"""A hook knows who is calling, whatever key it was called with."""

import json
import subprocess
import sys

import pytest

from passdown.harnesses import registry
from passdown.harnesses.calling import caller

TIME = {"timestamp": "2026-03-01T10:00:00.000Z"}
CLAUDE = {"transcript_path": "/u/.claude/projects/-p/1.jsonl"}
SENT = [
    ("claude", {}),
    ("claude", CLAUDE | {"model": "opus"}),
    ("claude", CLAUDE | TIME),
    ("codex", {"transcript_path": "C:\\u\\.codex\\sessions\\2026\\rollout-2026-1.jsonl"}),
    ("codex", {"transcript_path": None, "model": "gpt"}),
    ("codex", {"transcript_path": None, "reason": "other"}),
    ("copilot", TIME),
    ("copilot", TIME | {"initial_prompt": "Go"}),
    ("copilot", TIME | {"tool_name": "Bash"}),
    ("copilot", {"timestamp": 1, "agentName": "tester"}),
    ("copilot", TIME | {"transcript_path": "/u/.copilot/session-state/1/events.jsonl"}),
    ("vscode", TIME | {"transcript_path": "/u/Code/GitHub.copilot-chat/transcripts/1.jsonl"}),
    ("vscode", TIME | {"tool_name": "read_file", "tool_use_id": "1"}),
    ("cursor", {"cursor_version": "3.1.0", "transcript_path": None, "model": "auto"}),
    (None, TIME | {"transcript_path": "/u/.qwen/projects/-p/chats/1.jsonl"}),
]


@pytest.mark.parametrize(("key", "fields"), SENT)
def test_the_payload_says_who_ran_claudes_hook_even_inside_copilots_shell(key, fields, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert caller("claude", fields) is (registry.get(key) if key else None)
    assert caller("gemini", fields).key == "gemini"


def test_claudes_own_hook_loads_no_other_harness():
    script = f"import sys, passdown.harnesses.calling as c; c.caller('claude', {CLAUDE}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [key for key in registry.BUILT_IN if f"passdown.harnesses.{key}" in loaded] == ["claude"]


def test_copilots_failed_check_is_not_claudes_passed_one(hooked):
    result = {"result_type": "success", "text_result_for_llm": "\n<shellId: 0 completed with exit code 1>"}
    hooked.hook("PostToolUse", tool_name="Edit", tool_input={"path": "a.py"}, tool_result={}, **TIME)
    hooked.hook("PostToolUse", tool_name="Bash", tool_input={"command": "pytest"}, tool_result=result, **TIME)
    told = json.dumps(hooked.told(session="next"))
    assert "claude-code" not in told and "passed" not in told
