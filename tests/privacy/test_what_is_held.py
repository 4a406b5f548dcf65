"""What each store never holds, and that nothing leaves the machine."""

import json
import shutil
import subprocess

from testbed.places import PASSDOWN
from tests.conftest import need
from tests.support.transcripts import lines_of, save


def test_each_store_holds_only_its_own_kind_of_words(repo, home):
    edit = {"file_path": f"{repo.path}/a.py", "old_string": "MARK_OLD", "new_string": "MARK_CONTENT"}
    closing = "It is done, in MARK_PROSE.\n```\n" + "MARK_BLOCK\n" * 9 + "```"
    steps = (
        "Fix the MARK_PROMPT parser",
        ("Edit", edit, None),
        ("Bash", {"command": "echo MARK_COMMAND"}, None),
        [closing],
    )
    lines = lines_of("MARK_SESSION", repo.path, *steps)
    lines[4]["message"]["content"][0]["content"] = "MARK_OUTPUT"
    save(home, "MARK_SESSION", lines)
    repo.run("init", "--harness", "claude")
    repo.hook("UserPromptSubmit", "MARK_SESSION", prompt=steps[0])
    repo.tool("Edit", "MARK_SESSION", **edit)
    repo.hook(
        "PostToolUse",
        "MARK_SESSION",
        tool_name="Bash",
        tool_input={"command": "pytest"},
        tool_response={"stdout": "MARK_OUTPUT"},
    )
    repo.hook("PostCompact", "MARK_SESSION", compact_summary="The user said MARK_RETOLD. Current work: the parser.")
    repo.hook("Stop", "MARK_SESSION", last_assistant_message=closing)
    repo.run("note", "fact", "A note", env={"CLAUDE_CODE_SESSION_ID": "MARK_SESSION", "OTHER": "MARK_VARIABLE"})
    repo.run("past")

    def stores(word):
        return {name.partition(".")[0] for name in repo.holds(word)}

    assert stores("MARK_PROMPT") == {"past"} and stores("MARK_PROSE") == {"past", "trail"}
    assert "history" not in stores("MARK_SESSION")
    never = ("MARK_CONTENT", "MARK_OLD", "MARK_COMMAND", "MARK_OUTPUT", "MARK_BLOCK", "MARK_RETOLD", "MARK_VARIABLE")
    assert not any(map(stores, never))
    repo.run("forget", "MARK_SESSION")
    assert not stores("MARK_PROMPT") | stores("MARK_PROSE")


def test_daily_use_opens_no_connection(repo, home, tmp_path):
    need(shutil.which("strace"), "strace")
    save(home, "aaaa1111", lines_of("aaaa1111", repo.path, "Always round the ledger down", ["Done."]))
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(repo.path)})
    uses = ("init --yes --harness claude", "note fact x", "search ledger", "reflect", "learn --packet", "hook claude")
    script = " && ".join(f"{PASSDOWN} {use}" for use in uses)
    traced = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,sendto,execve",
        "-o",
        tmp_path / "calls",
        "sh",
        "-c",
        script,
    ]
    subprocess.run(traced, cwd=repo.path, input=payload, text=True, capture_output=True, check=True)
    assert "execve" in (calls := (tmp_path / "calls").read_text()) and "AF_INET" not in calls
