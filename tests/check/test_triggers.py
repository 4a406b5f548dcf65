"""Patterns at work, through the hooks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown import InvalidInput, Trigger
from passdown.activity.shell import has_passed
from passdown.base.clock import DAY
from passdown.code import diffs, versions
from passdown.memory.notes.account import rules_file
from tests.check.conftest import Agent, outcomes, rule

HELD = "held this call back"


def test_a_command_is_held_once_and_the_same_call_goes_through(agent, hooked):
    rule(
        hooked,
        "Never force a push",
        "--why",
        "it lost work",
        "--if-command",
        "^git push.*--force",
        "--unless",
        "with-lease",
    )
    agent.ask()
    assert agent.run("git push --force-with-lease") == agent.run("git status") == ""
    held = agent.run("cd src && git push --force")
    assert HELD in held and "Never force a push" in held and "it lost work" in held
    assert agent.notice == 'Passdown held a call back: "Never force a push"'
    assert agent.run("cd src && git push --force") == agent.stop() == ""
    assert outcomes(hooked) == [("call", "overruled")]
    other = Agent(hooked, "two")
    assert HELD in other.run("git push --force") and other.run("git push") == other.stop() == ""
    assert outcomes(hooked)[1] == ("call", "heeded")
    (week,) = hooked.json("status")["weeks"]
    assert (week["heeded"], week["overruled"]) == (1, 1) and week["told"] > 50


def test_an_agent_that_rewords_its_call_is_not_walled_in(agent, hooked):
    rule(hooked, "Do not commit", "--if-command", "git commit")
    assert [HELD in agent.run(f"git commit -m try{n}") for n in range(5)] == [True] * 3 + [False] * 2


@pytest.mark.parametrize(
    ("prompt", "held"), [("Please git push --force now", False), ("Do not git push --force", True), ("Push it", True)]
)
def test_the_persons_request_outranks_a_rule(agent, hooked, prompt, held):
    rule(hooked, "Never force a push", "--if-command", "git push --force")
    agent.ask(prompt)
    assert (HELD in agent.run("git push --force")) == held


def test_another_servers_tool_is_held_and_recording_a_rule_sets_none_off(agent, hooked):
    rule(hooked, "File issues in Atlas", "--if-tool", "create_issue", "--unless", '"project": "Atlas"')
    assert agent.call("mcp__linear__create_issue", {"project": "Atlas"}) == ""
    assert agent.call("mcp__passdown__note", {"if_tool": "create_issue"}) == ""
    assert HELD in agent.call("mcp__linear__create_issue", {"project": "Inbox"})


def test_needs_counts_only_a_pass_after_the_last_change(agent, hooked):
    rule(hooked, "Lint before you commit", "--if-command", "git commit", "--needs", "make lint", "--file", "*.go")
    agent.ask()
    agent.write("README.md", "text\n")
    assert agent.run("git commit -m docs") == ""
    agent.run("make lint")
    agent.write("a.go", "package a\n")
    agent.run("echo make lint")
    assert "make lint" in agent.run("git commit -m one")
    agent.run("make lint 2>&1 | tail -3", output="a.go:3:1: unused\nmake: *** [lint] Error 1")
    assert HELD in agent.run("git commit -m two")
    assert agent.run("make lint && git commit -m three", fails=True, output="Exit code 2") == ""
    agent.run("make lint | tail", output="0 issues.")
    assert agent.run("git commit -m one") == ""
    assert outcomes(hooked) == [("call", "heeded")] * 2
    agent.run("sed -i s/a/b/ a.go", does=lambda: hooked.write("a.go", "package b\n"))
    assert HELD in agent.run("git commit -m one")


def test_changes_from_before_the_conversation_need_the_command_too(agent, hooked):
    rule(hooked, "Lint before you commit", "--if-command", "git commit", "--needs", "make lint")
    hooked.write("a.go", "package a\n")
    assert HELD in agent.run("git commit -am one")


@pytest.mark.parametrize(
    ("command", "failed", "output", "passed"),
    [
        ("pytest", False, "", True),
        ("pytest", True, "3 passed", False),
        ("pytest | tail", False, "3 passed in 1s", True),
        ("pytest | tail", False, "1 failed, 2 passed", False),
        ("ruff check; echo done", False, "a.py:1:1: F401 unused", False),
        ("make test >/dev/null || true", False, "", False),
        ("make test &", False, "", False),
    ],
)
def test_a_hidden_failure_is_no_pass(command, failed, output, passed):
    assert has_passed(command, failed, output) is passed


def test_a_step_left_out_sends_the_agent_back_once(agent, hooked):
    rule(hooked, "Run the tests", "--needs", "pytest", "--file", "src")
    agent.ask()
    agent.write("notes.md", "x\n")
    assert agent.stop() == ""
    agent.ask()
    agent.write("src/a.py", "x = 1\n")
    assert agent.stop("Shall I go on?") == agent.stop(status="aborted") == ""
    reason = agent.stop()
    assert "Run the tests" in reason and agent.notice == 'Passdown sent the agent back: "Run the tests"'
    agent.ask(reason)  # as some harnesses bring it
    agent.write("src/a.py", "x = 2\n")
    assert agent.stop() == "" and outcomes(hooked) == [("hand-back", "overruled")]
    agent.ask("What does it do?")
    assert agent.stop() == ""
    agent.ask()
    agent.write("src/a.py", "x = 3\n")
    assert agent.stop()
    agent.run("uv run pytest -q")
    assert agent.stop() == "" and outcomes(hooked)[1] == ("hand-back", "heeded")


def test_a_sub_agents_edit_is_its_conversations(agent, hooked):
    rule(hooked, "Run the tests", "--needs", "pytest")
    agent.ask()
    agent.write("a.py", "x = 1\n", agent_id="child", agent_type="engineer")
    assert "Run the tests" in agent.stop()


def test_only_new_lines_in_the_rules_files_are_told_and_only_once(agent, hooked):
    hooked.write("a.py", "print('old')\nx = 1\n")
    rule(hooked, "Log, and do not print", "--if-added", r"print\(", "--file", "*.py", "--unless", "noqa")
    agent.ask()
    assert agent.write("a.py", "x = 2\nprint('old')\n") == agent.write("a.md", "print(1)\n") == ""
    assert agent.edit("a.py", "x = 2", "print(2)  # noqa") == ""
    told = agent.edit("a.py", "# noqa", "# kept")
    assert "Log, and do not print" in told and 'a.py:1: "print(2) # kept"' in told
    assert agent.edit("a.py", "print(2)", "print(3)") == ""
    agent.edit("a.py", "print(3)", "log(3)")
    assert agent.stop() == "" and outcomes(hooked) == [("edit", "heeded")]


def test_an_edit_through_the_shell_counts_and_the_persons_does_not(agent, hooked):
    rule(hooked, "Log, and do not print", "--if-added", r"print\(")
    hooked.write("mine.py", "print('the person')\n")
    agent.ask()
    agent.run("python fix.py", does=lambda: hooked.write("mine.py", "print('the person')\nx = 1\n"))
    hooked.write("later.py", "print('the person, meanwhile')\n")
    assert agent.run("ls") == ""

    def commits():
        hooked.write("b.py", "y = 1\nprint(y)\n")
        hooked.git("add", "b.py")
        hooked.git("commit", "-m", "Add b")

    agent.run("cat > b.py <<E\nE\ngit commit", does=commits)
    assert 'b.py:2: "print(y)"' in agent.stop()


def test_a_known_failure_is_told_once(agent, hooked):
    rule(hooked, "Start the database with make db", "--if-error", "connection refused")
    assert agent.run("grep -r x .", output="connection refused") == ""
    assert "make db" in agent.run("./app", fails=True, output="dial: connection refused")
    assert agent.run("./app", fails=True, output="dial: connection refused") == ""


def test_a_rule_that_keeps_being_overruled_goes_quiet_until_it_is_confirmed(hooked):
    id = rule(hooked, "Use pnpm", "--if-command", "^npm ")
    for session in "abc":
        agent = Agent(hooked, session)
        assert HELD in agent.run("npm ci") and agent.run("npm ci") == ""
    assert Agent(hooked, "d").run("npm ci") == ""
    assert [(each["id"], each["reason"]) for each in hooked.json("review")] == [(id, "overruled")]
    hooked.run("confirm", id)
    assert HELD in Agent(hooked, "e").run("npm ci") and hooked.json("review") == []
    hooked.run("resolve", id)
    assert Agent(hooked, "f").run("npm ci") == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--if-command", "(unclosed"], "--if-command"),
        (["--if-added", "(?<!x)y"], "unless"),
        (["--if-added", ".*"], "matches everything"),
        (["--if-added", "a", "--if-error", "b"], "one moment"),
        (["--unless", "a"], "give one"),
        (["--needs", "a" * 1001], "1,000"),
    ],
)
def test_a_bad_trigger_is_refused_and_nothing_is_written(repo, options, cause):
    assert cause in repo.refused("note", "constraint", "A rule", *options) and repo.texts() == []


def test_a_synced_pattern_cannot_stall_or_break_a_hook(agent, hooked):
    for text, pattern in (("Slow", "^(a+)+$"), ("Broken", "(?<=x)(")):
        with hooked.workspace() as workspace, workspace.write():
            from passdown.memory.note import Note
            from passdown.memory.notes.writing import creation
            from passdown.store.event import Draft

            note = Note(text.encode().hex().ljust(16, "0"), "constraint", text, trigger=Trigger(if_command=pattern))
            workspace.append(Draft("note.added", f"note:{note.id}", creation(note)))
    assert agent.run("a" * 99 + "b") == "" and HELD in agent.run("aaa")
    assert [each["reason"] for each in hooked.json("review")] == ["unusable"]
    assert "cannot act" in hooked.run("doctor", status=1).stdout


def test_a_correction_keeps_the_trigger_unless_it_gives_its_own(memory):
    old = memory.notes.add("constraint", "Use pnpm", trigger=Trigger(if_command="^npm"))
    new = memory.notes.add("constraint", "Install with pnpm", supersedes=old.id)
    assert memory.notes.get(new.id).trigger == old.trigger == Trigger(if_command="^npm")
    assert memory.notes.add("constraint", "Prefer pnpm", supersedes=new.id, trigger=Trigger()).trigger is None
    with pytest.raises(InvalidInput):
        memory.notes.add("constraint", "Any", trigger=Trigger(if_added="["))


def test_a_personal_rule_acts_and_off_silences_it(agent, hooked):
    rule(hooked, "Use pnpm", "--if-command", "^npm ", "--user")
    assert HELD in agent.run("npm ci")
    hooked.run("off")
    assert agent.run("npm test") == ""


def test_with_no_trail_rules_act_and_no_word_is_kept(agent, hooked):
    hooked.settings("trail = false\n")
    rule(hooked, "Run the tests", "--needs", "pytest")
    rule(hooked, "Do not print", "--if-added", "print")
    agent.ask("MARKED request")
    assert "Do not print" in agent.write("MARKED.py", "print('MARKED')\n")
    agent.run("./MARKED.sh", output="MARKED", fails=True)
    assert "Run the tests" in agent.stop("MARKED") and hooked.holds("MARKED") == []


def test_a_journal_ends_with_its_conversation(agent, hooked):
    rule(hooked, "Run the tests", "--needs", "pytest")
    agent.write("a.py", "MARKED = 1\n")
    assert any(name.startswith("rules.db") for name in hooked.holds("MARKED"))
    agent.hook("SessionEnd")
    assert hooked.holds("MARKED") == []


@pytest.mark.parametrize(("days", "is_kept"), [(1, True), (3, False)])
def test_a_journal_whose_conversation_never_ended_expires(agent, hooked, memory, days, is_kept):
    rule(hooked, "Run the tests", "--needs", "pytest")
    agent.write("a.py", "MARKED = 1\n")
    with rules_file(memory.project) as file:
        file.db.run("UPDATE journal SET at = at - ?", days * DAY)
    hooked.told(session="two")
    assert bool(hooked.holds("MARKED")) == is_kept


@pytest.mark.parametrize(
    ("options", "is_told"),
    [
        (["--if-command", "^rm "], True),
        (["--if-error", "ENOSPC"], True),
        (["--if-command", "^git commit", "--needs", "pytest"], False),
        (["--if-added", "TODO"], False),
    ],
)
def test_it_says_when_files_do_not_limit_a_trigger(repo, options, is_told):
    said = repo.run("note", "rule", "A rule", "--file", "docs/**", *options).stderr
    assert ("whatever the files" in said) == is_told


@given(*[st.lists(st.sampled_from(["a", "b", "", "  c", "+d"]), max_size=8)] * 2)
def test_hashes_find_the_added_lines_that_the_text_would(old, new):
    before, after = ("".join(f"{line}\n" for line in lines) for lines in (old, new))
    assert versions.since("f", versions.hashed(before), after, old) == diffs.between("f", before, after, numbered=True)


def test_one_command_of_a_line_does_not_excuse_another(hooked):
    rule(hooked, "Do not stash", "--if-command", "git stash", "--unless", "stash pop")
    answers = [
        hooked.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
        for command in ("make && git stash pop", "git stash; make; git stash pop")
    ]
    assert ["Do not stash" in str(answer) for answer in answers] == [False, True]


@pytest.mark.parametrize(
    ("prompt", "is_held"),
    [("Run `npm install zod`", False), ("please run: npm install zod", False), ("Never run npm install zod", True)],
)
def test_a_command_inside_a_sentence_is_asked_for_too(agent, hooked, prompt, is_held):
    rule(hooked, "Use pnpm", "--if-command", "^npm ")
    agent.ask(prompt)
    assert [bool(agent.run(f"npm install {name}")) for name in ("zod", "other")] == [is_held, True]


def test_a_rule_outlasts_the_task_in_hand(agent, hooked):
    for line in ("task create auth JWT", "claim auth", "note rule Yarn --if-command ^yarn", "task complete auth"):
        hooked.run(*line.split())
    assert "held this call back" in agent.run("yarn add zod")


def test_many_rules_on_a_file_hide_no_note_on_it(agent, memory):
    memory.notes.add("constraint", "Keep the licence header", files=["*.py"])
    for n in range(45):
        memory.notes.add("constraint", f"Rule {n}", files=["*.py"], trigger=Trigger(if_added=f"legacy{n}"))
    assert "licence header" in agent.write("a.py", "x = 1\n")
