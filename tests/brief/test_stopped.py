"""Where work stopped says what the work was."""

import os
import subprocess

import pytest

from passdown.text.errors import failing
from testbed.project import GIT_USER
from tests.memory.test_branches import commit
from tests.support.transcripts import lines_of, save

PYTEST = "Exit code 1\nE       assert 3 == 4\nFAILED tests/test_pay.py::test_refund - assert 3 == 4\n1 failed"
LOOKS = [("Read", {"file_path": f"{n}.py"}, None) for n in range(9)]


@pytest.fixture
def after(repo, home):
    def brief(*steps):
        save(home, "aaaa1111", lines_of("aaaa1111", repo.path, *steps, days_ago=0.5))
        repo.run("init", "--harness", "claude")
        repo.run("past")
        return repo.told(session="next")

    return brief


def edit(repo, name):
    return "Edit", {"file_path": str(repo.path / name)}, None


def todos(**states):
    return "TodoWrite", {"todos": [{"content": text, "status": state} for text, state in states.items()]}, None


def test_a_conversation_that_was_cut_off(after, repo):
    brief = after(
        "Refunds are a cent off the ledger when there are half cents; please fix that",
        ["I could round in the exporter instead. Shall I?"],
        "No, don't touch it. Fix `round_cents` in the payments module itself",
        todos(Reproduce="completed", Round="in_progress", Document="pending"),
        edit(repo, "pay.py"),
        ("Bash", {"command": "pytest"}, PYTEST),
        ("Bash", {"command": "make e2e"}, "The user doesn't want to proceed with this tool use."),
        ["The fixture still expects the old total. Let me update it:"],
    )
    for words in (
        'Goal: "Refunds are a cent off',
        'Latest request, not finished: "No, don',
        "ruled out: \"No, don't touch it. (to: I could round in the exporter",
        '"pytest" FAILED with "tests/test_pay.py::test_refund"; "assert 3 == 4"',
        'Done: "Reproduce"',
        'To do: "Document"',
        "still expects the old total",
    ):
        assert words in brief
    assert "e2e" not in brief
    (work,) = repo.json("resume")
    assert "Goal: Refunds" in repo.run("resume", work["id"]).stdout
    repo.run("resume", work["id"], "--handoff", "tester")
    repo.run("resume", work["id"], "--task")
    history = repo.run("log", "--json").stdout
    assert "pay.py" in history and not any(words in history for words in ("cent off", "touch it", "3 == 4", "engineer"))


def test_an_investigation_counts_and_a_side_question_does_not_describe_it(after):
    brief = after(
        "Find out why the nightly export drops its last row",
        *LOOKS,
        ["The cause is an off-by-one in `batches`. Want me to fix it?"],
        "btw what does -count=1 do?",
        ["It turns the test cache off."],
    )
    assert "nightly export" in brief and "off-by-one" in brief and "cache" not in brief and "count=1" not in brief


def test_new_work_replaces_the_goal_and_what_settled_it_is_told(after, repo):
    brief = after(
        "Fix the typo in the exporter's header row",
        edit(repo, "a.py"),
        ["Fixed."],
        "next one: the importer chokes on empty lines in the middle of a file",
        edit(repo, "b.py"),
        ["Empty lines are skipped now. Shall I commit?"],
        "commit and push",
        ("Bash", {"command": "git commit -am x && git push"}, None),
        ["Pushed."],
    )
    assert "typo" not in brief and "importer chokes" in brief and "commit and push (the agent: Pushed.)" in brief


def test_a_chat_is_no_work_and_the_pasts_privacy_holds(after, repo):
    assert "stopped" not in after("What does the exporter do with nulls?", ["It drops them."])
    assert "secrets/key" in after("Rotate what is in secrets/key.pem for the staging hosts", *LOOKS, ["Done."])
    repo.settings('trail_ignore = ["secrets/"]')
    assert "in [private] for" in repo.told(session="two")
    for setting in ("past = false", "trail = false"):
        repo.settings(setting)
        assert "Rotate" not in repo.told(session="three")
    repo.settings("")
    repo.run("forget", "aaaa1111")
    assert "Rotate" not in repo.told(session="four")


def shell(repo, command):
    repo.tool("Bash", event="PreToolUse", command=command)
    subprocess.run(command, shell=True, cwd=repo.path, check=True, env=os.environ | GIT_USER)
    repo.tool("Bash", command=command)


def test_edits_and_commits_through_the_shell_but_not_what_was_there_or_is_anothers(hooked):
    for name in ("a.py", "gone.py"):
        commit(hooked, f"src/{name}")
    os.utime(hooked.write("before.txt", "x"), (1e9, 1e9))
    shell(hooked, "sed -i s/x/y/ src/a.py && git commit -qm Change src/a.py")
    shell(hooked, "echo new > 'new file.py' && rm src/gone.py")
    hooked.write("theirs.py", "x")
    hooked.tool("Edit", "other", file_path="theirs.py")
    hooked.hook("Stop", last_assistant_message="Changed it.")
    assert sorted(hooked.json("resume")[0]["files"]) == ["new file.py", "src/a.py", "src/gone.py"]
    shell(hooked, "git add -A && git commit -qm Rest")
    hooked.hook("Stop")
    assert "Edited, then committed" in hooked.told(session="next")


@pytest.mark.parametrize("by", ["agent", "user"])
def test_files_that_were_reset_are_left_out(hooked, by):
    for name in ("kept.py", "reset.py", "landed.py"):
        commit(hooked, name)
    for name in ("kept.py", "reset.py", "landed.py", "scratch.py"):
        hooked.write(name, "edited\n")
        hooked.tool("Edit", file_path=name)
    if by == "agent":
        shell(hooked, "git checkout -- reset.py")
    else:
        hooked.git("restore", "reset.py")
    (hooked.path / "scratch.py").unlink()
    hooked.write("landed.py", "formatted\n")
    hooked.git("commit", "-qm", "Land", "landed.py")
    assert "- Edited: landed.py, kept.py\n" in hooked.told(session="next")


def test_an_old_failure_says_how_many_commits_have_come_since(hooked):
    hooked.tool("Edit", file_path="a.py")
    hooked.told("PostToolUseFailure", tool_name="Bash", tool_input={"command": "pytest"}, error=PYTEST)
    assert "since" not in hooked.told(session="two")
    commit(hooked, "a.py")
    commit(hooked, "b.py")
    assert '"pytest" FAILED; 2 commits since' in hooked.told(session="three")


@pytest.mark.parametrize(
    ("output", "found"),
    [
        (
            "ok\n--- FAIL: TestPay (0.0s)\n    pay_test.go:9: got 3, want 4\nFAIL",
            ["TestPay", "pay_test.go:9: got 3, want 4"],
        ),
        ("  ● pay › refunds\n\n    Expected: 4\n    Received: 3", ["pay › refunds", "Expected: 4"]),
        (
            "test pay::refund ... FAILED\nthread 'x' panicked at src/a.rs:3",
            ["pay::refund", "thread 'x' panicked at src/a.rs:3"],
        ),
        ("FAIL: test_refund (t.Pay)\nAssertionError: 3 != 4", ["test_refund", "AssertionError: 3 != 4"]),
        ("src/a.py:3:1: F401 `os` imported but unused", ["src/a.py:3:1: F401 `os` imported but unused"]),
    ],
)
def test_the_failing_tests_name_and_error_line(output, found):
    assert failing(output) == found
