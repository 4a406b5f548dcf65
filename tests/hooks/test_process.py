"""The hook as a process: whatever happens, it ends quietly."""

import json
import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from testbed.project import running_in


@pytest.mark.parametrize(
    "feed",
    ["", "garbage", "[]", '{"hook_event_name": 7, "cwd": []}', '{"hook_event_name": "PostToolUse", "tool_input": "x"}'],
)
def test_garbage_never_breaks_the_agent(hooked, feed):
    done = hooked.run("hook", "claude", feed=feed)
    assert done.stdout == done.stderr == ""


def test_with_no_store_a_hook_is_silent_and_makes_none(repo):
    assert repo.told() == "" and not repo.store.exists()


def test_a_hook_that_is_never_given_its_input_gives_up(hooked):
    process = hooked.start("hook", "claude")
    assert process.wait(timeout=30) == 0 and "gave up" in (hooked.store / "faults.log").read_text()


def test_a_corrupt_store_is_logged_for_doctor_and_a_corrupt_trail_is_replaced(hooked):
    hooked.write(".git/passdown/trail.db", b"junk" * 2000)
    hooked.delete("trail.db-*")
    assert "<passdown>" in hooked.told()
    hooked.delete("history.db-*")
    hooked.write(".git/passdown/history.db", b"junk" * 2000)
    assert hooked.told() == ""
    findings = {finding["check"]: finding for finding in hooked.json("doctor", status=1)}
    assert findings["store"]["status"] == "problem" and "is damaged" in findings["hook faults"]["detail"]


def test_a_locked_store_still_briefs(hooked):
    hooked.run("note", "fact", "Readable")
    with closing(apsw.Connection(str(hooked.store / "history.db"))) as db:
        db.execute("BEGIN IMMEDIATE")
        assert "Readable" in hooked.told()


@pytest.mark.crowded
def test_fifty_parallel_hooks_all_answer_are_all_recorded_and_leave_no_process(hooked):
    """With no deadline: how many meet it on a crowded machine is for `bench hooks` to say."""
    patient = "from passdown import hooks; hooks.DEADLINE = hooks.LOCK_WAIT = 300; hooks.run('claude')"
    hooked.run("note", "decision", "Sign with RS256")
    edit = {"hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": {"file_path": "a.py"}}
    for payload, expected in (({"hook_event_name": "SessionStart"}, "Sign with RS256"), (edit, "")):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = [subprocess.Popen([sys.executable, "-c", patient], cwd=hooked.path, **pipes) for _ in range(50)]
        for n, process in enumerate(processes):
            with process.stdin:
                process.stdin.write(json.dumps({**payload, "session_id": str(n)}))
        assert [(expected in process.stdout.read(), process.wait()) for process in processes] == [(True, 0)] * 50
    with hooked.open() as memory:
        assert len(memory.conversations.list(100)) == 50 and not (hooked.store / "faults.log").exists()
    assert not running_in(hooked.path)


def test_a_hook_loads_nothing_heavy_and_starts_no_process(hooked):
    hooked.told(session="first")  # which asks git for the rule files
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "passdown", "hook", "claude"],
        cwd=hooked.path,
        input=payload,
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "<passdown>" in done.stdout and not loaded & {
        "click",
        "msgspec",
        "subprocess",
        "numpy",
        "psycopg",
        "inspect",
        "yaml",
        "importlib.metadata",
        "pathspec",
    }
