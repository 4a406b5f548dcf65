"""Reading the harnesses' transcripts."""

import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.harnesses.transcript import Source
from passdown.transcripts import discovery
from testbed.project import Repo
from tests.support.transcripts import EDIT, TEST, lines_of, save


def test_older_layouts_give_sub_agents_to_their_parents(repo, unpacked):
    summaries = repo.json(
        "reflect", "--sessions", "--all", env={"CLAUDE_CONFIG_DIR": str(unpacked("transcripts-older") / ".claude")}
    )["summaries"]
    assert summaries and not [summary for summary in summaries if summary["session"].startswith("agent-")]
    assert max(len(summary["subagents"]) for summary in summaries) >= 6


def test_damage_is_skipped_and_reported(memory, repo, home):
    lines = lines_of(
        "s", repo.path, "<system-reminder>x</system-reminder>Fix \ud800 BYTES", ("Read", {}, "x" * 50_000_000), EDIT
    )
    path = save(home, "s", [*lines, {"type": "hologram"}, {"type": "user", "data": "\ud800"}])
    path.write_bytes(path.read_bytes().replace(b"BYTES", b"\xff it") + b'{"type": "user", "mess')
    (summary,) = memory.reflection.report().summaries
    assert summary["goal"] == "Fix \ufffd \ufffd it" and summary["tool_calls"] == 2
    assert summary["skipped"] == {"unknown type 'hologram'": 1, "line of an unknown shape": 1, "cut or damaged line": 1}


@pytest.mark.parametrize("same_id", [True, False])
def test_replayed_history_and_a_message_over_several_lines_count_once(memory, repo, home, same_id):
    first = lines_of("a", repo.path, "Start", EDIT, EDIT, days_ago=2)
    again = first[1] | {"uuid": "split", "message": first[1]["message"] | {"usage": {"output_tokens": 9}}}
    save(home, "a", [*first, again])
    save(
        home,
        "b",
        [*(line if same_id else line | {"sessionId": "b"} for line in first), *lines_of("b", repo.path, "Go on", EDIT)],
    )
    assert [(s["goal"], s["tool_calls"], s["output_tokens"]) for s in memory.reflection.summaries()] == [
        ("Go on", 1, 5),
        ("Start", 2, 14),
    ]


def test_older_layouts_of_the_other_harnesses(memory, repo, home):
    files, at = Repo(home, create=False), "2026-01-01T10:00:00.000Z"
    items = [
        {"type": "message", "role": "user", "content": [{"text": "<environment_context>x</environment_context>"}]},
        {"type": "message", "role": "user", "content": [{"text": "Codex goal"}]},
        {
            "type": "function_call",
            "name": "shell",
            "call_id": "c",
            "arguments": json.dumps({"command": ["bash", "-lc", "pytest"]}),
        },
        {
            "type": "function_call_output",
            "call_id": "c",
            "output": json.dumps({"output": "boom", "metadata": {"exit_code": 1}}),
        },
    ]
    rollout = [
        {"type": "session_meta", "payload": {"id": "codex", "cwd": "/p"}},
        *({"type": "response_item", "timestamp": at, "payload": item} for item in items),
    ]
    files.write(".codex/sessions/2026/01/01/rollout-x.jsonl", "\n".join(map(json.dumps, rollout)))
    call = {
        "id": "c",
        "name": "run_shell_command",
        "args": TEST,
        "status": "error",
        "result": [{"functionResponse": {"response": {"error": "boom"}}}],
    }
    chat = {
        "sessionId": "gemini",
        "messages": [
            {"id": "1", "type": "user", "content": "Gemini goal", "timestamp": at},
            {"id": "2", "type": "gemini", "toolCalls": [call]},
        ],
    }
    files.write(".gemini/tmp/p/chats/session-1.json", json.dumps(chat, indent=2))
    storage = ".local/share/opencode/storage"
    files.write(".local/share/opencode/log/opencode.log", "message=loop session.id=ses_14Zx step=0\n")
    parts = {
        "user": {"type": "text", "text": "OpenCode goal"},
        "assistant": {
            "type": "tool",
            "tool": "bash",
            "state": {"status": "completed", "input": TEST, "metadata": {"exit": 1}},
        },
    }
    for n, (role, part) in enumerate(parts.items()):
        files.write(f"{storage}/message/ses_14Zx/msg_{n}.json", json.dumps({"role": role}, indent=1))
        files.write(f"{storage}/part/msg_{n}/prt_1.json", json.dumps(part))
    with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db")) as db:
        db.execute("CREATE TABLE unexpected(x)")
    assert len(memory.reflection.summaries(sessions=True)) == 3 and "opencode.db" in memory.notices[0]
    found = {
        s["harness"]: (s["goal"], s["tool_calls"], s["tool_errors"], s["success"])
        for s in memory.reflection.summaries(sessions=True)
    }
    assert found == {
        name: (f"{goal} goal", 1, 1, False)
        for name, goal in (("codex", "Codex"), ("gemini-cli", "Gemini"), ("opencode", "OpenCode"))
    }


WORDS = st.sampled_from(
    [
        "user",
        "assistant",
        "gemini",
        "tool_use",
        "tool_result",
        "text",
        "Bash",
        "response_item",
        "event_msg",
        "item_completed",
        "function_call",
        "2026-01-01T00:00:00Z",
    ]
)


FIELDS = st.sampled_from(
    [
        "type",
        "message",
        "content",
        "payload",
        "item",
        "name",
        "input",
        "id",
        "role",
        "timestamp",
        "toolCalls",
        "usage",
        "data",
        "arguments",
    ]
)


ODD = st.recursive(
    st.one_of(WORDS, st.none(), st.integers()),
    lambda inner: st.one_of(st.lists(inner, max_size=2), st.dictionaries(FIELDS, inner, max_size=5)),
    max_leaves=12,
)


@given(lines=st.lists(st.dictionaries(FIELDS, ODD), max_size=4))
def test_no_line_of_any_shape_stops_a_reader(memory, home, lines):
    head = {"cwd": "/p", "payload": {"id": "x"}}
    for name, own in (
        (".claude/projects/p/c.jsonl", {}),
        (".codex/sessions/rollout-x.jsonl", {}),
        (".gemini/tmp/p/chats/session-g.jsonl", {"sessionId": "g"}),
    ):
        Repo(home, create=False).write(name, "\n".join(map(json.dumps, [head | own, *lines])))
    assert len(memory.reflection.report(sessions=True).summaries) == 3


def test_what_was_typed_while_the_agent_worked_is_a_prompt_once(home, repo):
    def queue(operation, content=None):
        return {"type": "queue-operation", "operation": operation, **({"content": content} if content else {})}

    first, later, last = lines_of("q", repo.path, "Start", "Delivered at the end", ["Done."])
    lines = [first, queue("enqueue", "Mid-turn"), queue("remove"), queue("enqueue", "Taken back"), queue("popAll")]
    lines += [queue("enqueue", "Delivered at the end"), queue("dequeue"), later, queue("enqueue", "Never sent"), last]
    steps = discovery.read(Source("q", "claude", str(save(home, "q", lines)), "", "", "")).steps
    assert [(step.line, step.activity.text) for step in steps][:3] == [
        (1, "Start"),
        (2, "Mid-turn"),
        (8, later["message"]["content"]),
    ]
    assert len(steps) == 4
