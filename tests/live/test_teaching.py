"""When an agent is asked to record what it was taught, or found."""

import pytest

from passdown.mcp import call
from passdown.text.teaching import teaches
from tests.learn.test_learning import REFUSED
from tests.support.transcripts import lines_of, save

TEACHINGS = [
    "From now on, squash before merging",
    "we never touch the generated folder by hand",
    "Remember that staging is reset on Mondays.",
    "No, use pnpm, not npm",
    "ok. Always run the formatter first",
    "Can you always add a changelog line?",
    "don’t run the browser suite, it’s too slow",
    "Fix the parser. Going forward I want type hints on everything.",
]
OTHERS = [
    "Fix the failing test",
    "Do we always close the file?",
    "don't worry about lint for now, just continue",
    "never mind",
    "I don't know why it fails",
    "Why is this here?\n```\n# we never retry\n```",
    "> error: you must never pass null\nfix it",
    "<task-notification>From now on all is well</task-notification>",
    "Implement the following plan:\n\nWe should always validate.",
]


@pytest.mark.parametrize("prompt", TEACHINGS + OTHERS)
def test_what_sounds_like_teaching(prompt):
    assert teaches(prompt) == (prompt in TEACHINGS)


def test_the_agent_is_asked_in_one_line_unless_that_is_turned_off(hooked):
    assert hooked.told("UserPromptSubmit", prompt=OTHERS[0]) == ""
    _, line, _ = hooked.told("UserPromptSubmit", prompt=TEACHINGS[0]).split("\n")
    assert "`note` tool" in line and hooked.texts() == []
    assert "standing" not in hooked.told("UserPromptSubmit", prompt=f"remember: {TEACHINGS[0]}")
    hooked.settings("nudge = false")
    assert hooked.told("UserPromptSubmit", prompt=TEACHINGS[1]) == ""


def test_a_standing_note_outlasts_the_task_in_hand(memory):
    task = memory.tasks.create("refunds", "Refunds").id
    call(memory, "task", {"action": "focus", "id": task}, {}, {})
    for text, standing in (("Squash", True), ("Keep it small", False)):
        call(memory, "note", {"kind": "constraint", "text": text, "standing": standing}, {}, {})
    assert {note.text: note.task for note in memory.notes.list()} == {"Squash": None, "Keep it small": task}


def test_the_reason_for_a_refusal_is_heard_once_at_the_next_call(hooked, home):
    def ask(result):
        path = save(home, "one", lines_of("one", hooked.path, "Go", ("Bash", {"command": "make e2e"}, result)))
        return hooked.told("PreToolUse", tool_name="Bash", tool_input={"command": "ls"}, transcript_path=str(path))

    assert ask(REFUSED + "not that one") == "" == ask(f"Exit code 1\nthe user said: {TEACHINGS[0]}")
    assert "standing rule" in ask(REFUSED + TEACHINGS[0]) and ask(REFUSED + TEACHINGS[0]) == ""


@pytest.mark.parametrize(
    ("looks", "message", "records", "asked"),
    [
        (12, "The root cause is a stale lock file.", False, True),
        (3, "The root cause is a stale lock file.", False, False),
        (12, "Here is how the module is laid out.", False, False),
        (12, "The root cause is a stale lock file.", True, False),
    ],
)
def test_after_a_long_investigation_that_ends_in_a_diagnosis(hooked, looks, message, records, asked):
    hooked.told("UserPromptSubmit", prompt="Why does it hang?")
    for n in range(looks):
        hooked.tool("Read", event="PreToolUse", file_path=f"{n}.py")
    if records:
        hooked.tool("mcp__passdown__note", event="PreToolUse", kind="fact", text="A stale lock")
    hooked.told("Stop", last_assistant_message=message)
    assert ("investigation" in hooked.told("UserPromptSubmit", prompt="Thanks")) == asked
    assert hooked.told("UserPromptSubmit", prompt="Thanks") == "" and not list(hooked.store.glob("running/*.looks"))
