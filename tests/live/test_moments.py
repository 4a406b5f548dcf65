"""Hooks, fed the payloads that the harnesses send."""

import json
import time

import pytest

from passdown.activity.activity import Activity
from passdown.store.trail import MAX_CONVERSATIONS
from testbed.project import Repo


def run_check(repo, command, error=None, session="one"):
    return repo.told(
        "PostToolUseFailure" if error else "PostToolUse",
        session,
        tool_name="Bash",
        tool_input={"command": command},
        error=error,
    )


def test_off_in_all_its_forms_and_on_without_a_restart(hooked):
    hooked.run("note", "fact", "Visible")
    assert hooked.told(env={"PASSDOWN_OFF": "1"}) == ""
    hooked.write(".omo/.team-memory-disabled", "")
    assert hooked.told() == ""
    hooked.run("on")
    assert (
        "Visible" in hooked.told("UserPromptSubmit", prompt="hello")
        and hooked.told("UserPromptSubmit", prompt="hello") == ""
    )
    assert "is off" in hooked.told("UserPromptSubmit", prompt="/memory-off") and hooked.told() == ""
    assert "is on" in hooked.told("UserPromptSubmit", prompt="$memory-on") and "Visible" in hooked.told()


def test_a_brief_is_repeated_only_when_it_has_changed_or_left_the_context(hooked):
    hooked.run("handoff", "--from", "engineer", "--to", "tester", "Go")
    assert hooked.hook("SessionStart", source="startup")["systemMessage"].startswith("Passdown: 1 note, ")
    assert hooked.told(source="resume") == "" and hooked.told(source="compact")
    hooked.run("note", "fact", "News")
    assert "News" in hooked.told(source="resume")


def test_a_sub_agents_role_comes_from_its_type_the_settings_or_the_environment(hooked):
    hooked.settings("[roles]\nscout = 'researcher'\n")
    for kind, env, role in (
        ("TestEngineer", {}, "tester"),
        ("CoderAgent", {}, "engineer"),
        ("scout", {}, "researcher"),
        ("scout", {"PASSDOWN_ROLE": "director"}, "director"),
    ):
        assert f"Your role: {role}." in hooked.told("SubagentStart", agent_id=kind + role, agent_type=kind, env=env)
    assert "Your role" not in hooked.told("SubagentStart", agent_id="x", agent_type="guide-builder")


def test_a_large_budget_still_fits_what_a_hook_may_say(hooked):
    hooked.settings("budget = 50000")
    hooked.run(
        "import",
        hooked.write("n.jsonl", "".join(json.dumps({"text": f"Fact {n} " + "word " * 30}) + "\n" for n in range(300))),
    )
    assert 8000 < len(hooked.told()) <= 9000


def test_three_agents_on_one_branch_are_never_told_anothers_work_as_their_own(hooked):
    for name in ("one", "two", "three"):
        hooked.told(session=name)
        hooked.tool("Edit", name, file_path=f"{name}.py")
    hooked.hook("SessionEnd", "three")
    own, _, others = hooked.told(session="one", source="compact").partition("another conversation")
    assert "Your own work" in own and "one.py" in own and "two.py" not in own and "three.py" not in own
    assert "one.py" not in others and "two.py" in others and "ended" in others and "may still be running" in others
    hooked.hook("SessionEnd", "one", reason="clear")
    cleared = hooked.told(session="four", source="clear")
    assert "one.py" in cleared and "Your own work" not in cleared


def test_three_agents_on_three_branches_each_take_up_only_their_own_work(hooked, tmp_path):
    trees = [Repo(tmp_path / name, create=False) for name in "abc"]
    for tree in trees:
        hooked.git("worktree", "add", "-q", tree.path)
        assert "this work tree" not in tree.tool("Write", tree.path.name, file_path="same.py")
        tree.tool("Write", tree.path.name, file_path=f"only-{tree.path.name}.py")
    stopped = [tree.told(session="new").partition("Others at work")[0] for tree in trees]
    assert [[f"only-{name}" in brief for name in "abc"] for brief in stopped] == [
        [True, False, False],
        [False, True, False],
        [False, False, True],
    ]


def test_an_idle_chat_and_a_branch_abandoned_a_month_ago_leave_nothing(hooked, monkeypatch):
    with hooked.open() as memory, monkeypatch.context() as past:
        month_ago = time.time() - 31 * 86400
        past.setattr(time, "time", lambda: month_ago)
        memory.observe("claude", Activity("after", "old", tool="edit", paths=["old.py"]))
    hooked.tool("Read", "chat", "PreToolUse", file_path="a.py")
    hooked.hook("Stop", "chat", last_assistant_message="It is a parser.")
    assert "work stopped" not in hooked.told(session="new") and hooked.json("resume") == []


def test_a_rivals_edit_is_told_once_and_only_while_it_is_live(hooked):
    hooked.tool("Edit", "one", file_path="a.py")
    assert hooked.tool("Edit", "one", "PreToolUse", file_path="a.py") == ""
    assert "Another live conversation" in hooked.tool("Read", "two", "PreToolUse", file_path="a.py")
    assert hooked.tool("Edit", "two", "PreToolUse", file_path="a.py") == ""
    hooked.hook("SessionEnd", "one")
    assert hooked.tool("Edit", "three", "PreToolUse", file_path="a.py") == ""


def test_the_trail_is_masked_keeps_no_output_and_becomes_a_task_or_handoff(hooked):
    hooked.settings("trail_ignore = ['secrets/', '*.pem']")
    hooked.told("UserPromptSubmit", prompt="MARK prompt")
    for path in ("a.py", "secrets/MARK.txt", "deep/MARK.pem", "/elsewhere/MARK.py"):
        hooked.tool("Write", file_path=path, content="MARK content")
    hooked.tool(
        "TodoWrite",
        todos=[{"content": "Write docs", "status": "pending"}, {"content": "MARK done", "status": "completed"}],
    )
    run_check(hooked, "cd app && API_TOKEN=MARK12345678 pytest -q 2>&1 | tail -3", "MARK output")
    hooked.hook("PostCompact", compact_summary="All user messages: MARK. Current Work: the lexer")
    hooked.hook("Stop", last_assistant_message="Half done, see secrets/MARK.txt\n```\nMARK code\n```")
    assert not hooked.holds("MARK") and hooked.json("log") == []
    (work,) = hooked.json("resume")
    assert (work["files"], work["command"], work["passed"], work["todos"]) == (
        ["a.py"],
        "API_TOKEN=[masked] pytest -q",
        False,
        ["Write docs"],
    )
    assert "the lexer" in hooked.run("resume", work["id"][:6]).stdout
    task = hooked.json("resume", work["id"], "--task", "lexer")
    assert task["files"] == ["a.py"] and task["exit_criteria"][0]["text"] == "Write docs"
    assert "Half done" in hooked.json("resume", work["id"], "--handoff", "tester")["text"]


def test_a_setting_turns_the_trail_off(hooked):
    hooked.settings("trail = false")
    hooked.tool("Write", file_path="private.py")
    assert not hooked.holds("private.py") and hooked.json("resume") == []


def test_the_trail_stays_bounded(hooked):
    with hooked.open() as memory:
        for n in range(MAX_CONVERSATIONS + 50):
            memory.observe("claude", Activity("after", str(n), tool="edit", paths=["a.py"]))
        memory.observe("claude", Activity("start", "last"))
        assert len(memory.conversations.list(10_000)) == MAX_CONVERSATIONS - 1


def test_edits_join_the_task_in_hand_and_only_that_agents(backend, hooked):
    task = hooked.json("task", "create", "auth", "Do it")["id"]
    hooked.tool("Write", "one", file_path="only-open-task.py")
    hooked.hook("Stop", "one")
    hooked.run("task", "create", "other", "Now there are two")
    hooked.run("focus", task, env={"CLAUDE_CODE_SESSION_ID": "one"})
    for name in ("one", "two"):
        hooked.tool("Write", name, file_path=f"{name}.py")
        hooked.hook("Stop", name)
    assert hooked.json("task", "show", task)["files"] == ["only-open-task.py", "one.py"]


def test_a_live_agents_lease_is_renewed_and_an_ended_agents_can_be_taken(hooked):
    task, me = hooked.json("task", "create", "auth", "Do it")["id"], {"CLAUDE_CODE_SESSION_ID": "one"}
    hooked.settings("lease_minutes = 60")
    until = hooked.json("claim", task, env=me)["claim"]["until"]
    hooked.hook("Stop")
    assert hooked.json("task", "show", task)["claim"]["until"] == until
    with hooked.open() as memory, pytest.MonkeyPatch.context() as later:
        then = time.time() + 40 * 60
        later.setattr(time, "time", lambda: then)
        memory.observe("claude", Activity("stop", "one"))
    assert hooked.json("task", "show", task)["claim"]["until"] > until and hooked.refused("claim", task)
    hooked.hook("SessionEnd")
    assert "took" in hooked.run("claim", task).stderr


def test_remember_stores_the_persons_words(hooked):
    answer = hooked.hook("UserPromptSubmit", prompt="Remember: staging resets\nevery night")
    (note,) = hooked.json("notes")
    assert (
        note["text"] == "staging resets\nevery night"
        and "harness" not in note["author"]
        and note["id"][:8] in answer["systemMessage"]
    )
    hooked.hook("UserPromptSubmit", prompt="I remember: nothing")
    assert len(hooked.json("notes")) == 1


def test_the_nudge_comes_once_when_a_stubborn_command_passes_or_long_work_records_nothing(hooked):
    for _ in range(2):
        assert [run_check(hooked, "npm test", "Exit code 1") for _ in range(3)] == [""] * 3
        nudge = run_check(hooked, "npm test")
        assert ("`npm test` passes now" in nudge) == (_ == 0)
    with hooked.open() as memory:
        said = [
            memory.observe("claude", Activity("after", "long", tool="edit", paths=[f"{n}.py"])).context
            for n in range(60)
        ]
    assert sum("recorded nothing" in text for text in said) == 1


def test_a_prompt_brings_only_strong_unseen_matches(hooked):
    hooked.told()
    with hooked.open() as memory:
        for n in range(5):
            memory.notes.add("fact", f"Webhook retries need an idempotency key, case {n}")
        memory.notes.add("fact", "Run the tests before you change the code")
    for prompt in (
        "please fix the tests and run the code",
        "yes",
        "Add a webhook icon to the marketing footer of the site",
    ):
        assert hooked.told("UserPromptSubmit", prompt=prompt) == ""
    assert hooked.told("UserPromptSubmit", prompt="Why do webhook retries charge twice?").count("idempotency") == 3
    assert hooked.told("UserPromptSubmit", prompt="Why do webhook retries charge twice?") == ""


def test_notes_on_a_file_come_once_and_excluded_scope_warns_or_refuses(hooked):
    hooked.run("note", "constraint", "Migrations are append-only", "--file", "db/**/*.sql")
    hooked.run("role", "save", "director", "--exclude", "vendor/", "--exclude", "Leave old/ alone; use new/ instead")
    assert "append-only" in hooked.tool("Read", event="PreToolUse", file_path=str(hooked.path / "db" / "1.sql"))
    assert (
        hooked.tool("Edit", event="PreToolUse", file_path="db/x/2.sql")
        == hooked.tool("Edit", event="PreToolUse", file_path="vendored.py")
        == ""
    )
    assert "Warning" in hooked.tool("Edit", event="PreToolUse", file_path="vendor/lib/a.py")
    hooked.settings("refuse_excluded = true")
    answers = [
        hooked.hook("PreToolUse", tool_name="Edit", tool_input={"file_path": path})["hookSpecificOutput"]
        for path in ("vendor/a.py", "new/a.py")
    ]
    assert [answer.get("permissionDecision") for answer in answers] == ["deny", None]


def test_a_passing_check_does_not_hide_a_failing_one_nor_an_edit_the_account_before_it(hooked):
    hooked.hook("Stop", last_assistant_message="I will move the lexer first.")
    hooked.tool("Write", file_path="lexer.py")
    run_check(hooked, "make test", "Exit code 2")
    run_check(hooked, "make lint")
    told = hooked.told(session="next")
    assert "Also failed when last run: make test" in told and 'before its latest edits: "I will move the lexer' in told
    run_check(hooked, "make test && make lint")
    assert "Also failed" not in hooked.told(session="next")
