import pytest

from passdown.mcp import call


def test_a_handoff_needs_no_roles_and_invents_none(hooked, memory):
    made = hooked.json("handoff", "Login works; expiry is next")
    assert (made["role"], made["to"]) == (None, None) and hooked.json("role", "list") == []
    brief = hooked.told()
    assert "Handoff to you" in brief and "expiry is next" in brief and "role" not in brief
    assert "next agent" in call(memory, "handoff", {"text": "Expiry is done"}, {}, {})[0]
    assert memory.handoff("All done").to is None
    assert [note.text for note in memory.status().handoffs] == ["All done"]


def test_a_parallel_agent_does_not_end_a_handoff_that_it_never_saw(hooked):
    for session in ("one", "two"):
        hooked.told(session=session)
    for session, text in (("one", "First's"), ("two", "Second's"), ("two", "Second's, later")):
        hooked.run("handoff", text, env={"CLAUDE_CODE_SESSION_ID": session})
    assert hooked.texts() == ["First's", "Second's, later"]


@pytest.mark.parametrize(("word", "kind"), [("Preference", "constraint"), ("gotcha", "lesson"), ("bug", "failure")])
def test_everyday_words_for_kinds(hooked, memory, word, kind):
    assert hooked.json("note", word, "One")["kind"] == kind
    assert call(memory, "note", {"kind": word, "text": "Two"}, {}, {})[0].startswith(f"Recorded {kind}")


def test_a_dead_end_is_not_a_failure_to_address(hooked, memory):
    call(memory, "note", {"kind": "dead end", "text": "Raising the timeout", "files": ["a.py"]}, {}, {})
    hooked.run("note", "failure", "Tried a retry loop; it hides the race")
    brief = memory.brief().text
    assert "address" not in brief and brief.partition("## Tried, did not work")[2].count("\n- ") == 2
    assert memory.status().failures == []
    assert 'tried, did not work: "Raising' in hooked.tool("Read", event="PreToolUse", file_path="a.py")
    corrected = memory.notes.add("failure", "Doubling the timeout", supersedes=memory.search("timeout")[0].id)
    assert corrected.is_dead_end and corrected.is_open
    hooked.run("note", "failure", "Login did not work after the deploy")
    assert "Open failures (1)" in memory.brief().text


@pytest.mark.parametrize("source", ["compact", "resume"])
@pytest.mark.parametrize("way", ["shell", "mcp"])
def test_after_saving_with_a_handoff_the_conversation_is_still_that_role(hooked, memory, monkeypatch, source, way):
    hooked.told()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    if way == "shell":
        hooked.run("role", "save", "engineer", "--file", "src/auth.py", "--handoff-to", "tester")
    else:
        given = {"role": "engineer", "active_files": ["src/auth.py"], "handoff_to": "tester"}
        call(memory, "role_memory_save", given, {"name": "claude-code"}, {})
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID")
    brief = hooked.told(source=source)
    assert "Your role: engineer. You hand off to the tester" in brief and "src/auth.py" in brief
    assert "Your role: tester" in hooked.told(session="two")


def test_coverage_speaks_of_a_gate_only_when_asked(hooked):
    hooked.run("note", "fact", "One")
    assert "gate" not in hooked.run("coverage").stdout and "gate" in hooked.run("coverage", "--check", status=1).stdout


def test_a_completed_stage_is_not_the_current_one_in_the_mirror(hooked):
    hooked.settings("mirror = true")
    hooked.run("task", "create", "auth", "Build it")

    def mirrored(*stage):
        hooked.run("task", "stage", "auth", *stage)
        return next(hooked.path.rglob("context.md")).read_text()

    assert "Current Stage" not in mirrored("Plan")
    assert "Current Stage: Test" in mirrored("Build", "--next", "Test")
    assert "Current Stage" not in mirrored("Test")
