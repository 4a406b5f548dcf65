import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.project import Repo
from tests.support.transcripts import lines_of, linting, save

SCHEMA = {
    "session",
    "project",
    "timestamp",
    "goal",
    "success",
    "frictions",
    "recommendations",
    "duration_minutes",
    "models_used",
    "agents_used",
    "tools_used",
    "confidence",
}
EDIT, TEST = ("Edit", {"file_path": "a.py"}, None), {"command": "pytest"}


def test_the_real_transcripts_give_the_facts_and_a_useful_report(repo, unpacked, gpt2):
    folder = unpacked("transcripts")
    env = {"CLAUDE_CONFIG_DIR": str(folder / ".claude"), "GEMINI_CLI_HOME": str(folder)}
    report = repo.json("reflect", "--sessions", "--last", "100", env=env)
    summaries = {summary["session"]: summary for summary in report["summaries"]}
    assert len(summaries) == 61 and all(
        summary.keys() >= SCHEMA and not summary["goal"].startswith("<") for summary in summaries.values()
    )
    for facts in map(json.loads, (folder / "facts.jsonl").read_text().splitlines()):
        assert facts.items() <= summaries[facts["session"]].items()
    worst = report["patterns"][0]
    assert "mise run lint" in worst["title"] and len(worst["sessions"]) >= 9 and "errcheck" in worst["recommendation"]
    assert gpt2(report["text"]) < 4000 and len(repo.json("reflect", "--sessions", env=env)["summaries"]) == 50
    assert 0 < len(repo.json("reflect", "--sessions", "rebase", env=env)["summaries"]) < 25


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
    path = save(home, "s", [*lines, {"type": "hologram"}])
    path.write_bytes(path.read_bytes().replace(b"BYTES", b"\xff it") + b'{"type": "user", "mess')
    (summary,) = memory.reflection.report().summaries
    assert summary["goal"] == "Fix \ufffd \ufffd it" and summary["tool_calls"] == 2
    assert summary["skipped"] == {"unknown type 'hologram'": 1, "cut or damaged line": 1}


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


@pytest.mark.parametrize(
    ("steps", "success", "verdict"),
    [
        ([EDIT, ("Bash", TEST, None), ("Bash", {"command": "git commit -m x"}, None)], True, "clear success"),
        ([EDIT, ("Bash", TEST, None)], True, "likely success"),
        ([EDIT, ("Bash", TEST, "Exit code 1")], False, "likely failure"),
        ([EDIT, "No, that's not what I asked"], False, "likely failure"),
        ([EDIT, "Thanks!"], True, "clear success"),
        ([("Bash", TEST, None), EDIT], None, "needs more evidence"),
    ],
)
def test_the_outcome_follows_the_evidence(memory, repo, home, steps, success, verdict):
    save(home, "s", lines_of("s", repo.path, "Do it", *steps))
    (summary,) = memory.reflection.summaries()
    assert (summary["success"], summary["verdict"]) == (success, verdict)


def test_frictions_are_specific_and_point_at_their_evidence(memory, repo, home):
    search, refused = ("Grep", {"pattern": "loadConfig"}, None), "The user doesn't want to proceed with this tool use."
    steps = [
        *[("Bash", TEST, "ModuleNotFoundError: yaml, token=abc123def456")] * 3,
        ("Bash", {"command": "uv sync"}, None),
        ("Bash", TEST, None),
        *[search] * 3,
        *[EDIT] * 8,
    ]
    save(
        home,
        "s",
        lines_of(
            "s",
            repo.path,
            "Go",
            *steps,
            ("Edit", EDIT[1], "String to replace not found in file"),
            ("Bash", {"command": "git push"}, refused),
            "Open a PR",
        ),
    )
    frictions = "\n".join(memory.reflection.summaries()[0]["frictions"])
    for words in (
        "`pytest` failed 3 times (ModuleNotFoundError), and passed after running `uv sync` (line 2)",
        "`loadConfig` 3 times",
        "a.py was edited 8 times",
        "text not found",
        'refused `git push`, then said "Open a PR"',
    ):
        assert words in frictions
    assert not repo.holds("abc123def456", home / ".local")


def test_the_cache_follows_growth_outlives_transcripts_and_takes_judgements(memory, repo, home):
    path, folder = save(home, "s", lines_of("s", repo.path, "Go", EDIT)), home / ".local/share/passdown/reflections"
    save(home, "other", lines_of("other", repo.path.with_name("project-2"), "Elsewhere"))
    assert [s["tool_calls"] for s in memory.reflection.summaries()] == [1]
    assert len(list(folder.glob("weekly/2???-W??.json"))) == len(list(folder.glob("monthly/2???-??.json"))) == 1
    repo.run("judge", "s", "--failure", "--friction", "Wrong file")
    save(home, "s", lines_of("s", repo.path, "Go", EDIT, EDIT))
    (summary,) = memory.reflection.summaries()
    assert (summary["tool_calls"], summary["success"], summary["frictions"]) == (
        2,
        False,
        ["Wrong file (judged by an agent)"],
    )
    path.unlink()
    (folder / "sessions" / "ses_theirs.json").write_text(
        json.dumps(
            {
                "session": "ses_theirs",
                "project": str(repo.path),
                "timestamp": "2026-06-10",
                "success": True,
                "frictions": ["Slow"],
                "confidence": 0.85,
            }
        )
    )
    (folder / "sessions" / "broken.json").write_text("{")
    assert {s["session"] for s in memory.reflection.report().summaries} == {
        "s",
        "ses_theirs",
    } and "broken.json" in memory.notices[0]
    assert repo.json("prune", "--keep", "0") == {"pruned": 1} and memory.history.log() == []


def test_the_loop_from_pattern_to_lesson_to_its_effect(repo, home):
    for n in range(3):
        assert repo.json("lesson", "list") == []
        linting(home, f"session-{n}", repo.path)
    assert "Too few" in repo.json("reflect")["questions"][2]["answer"]
    (lesson,) = repo.json("lesson", "list")
    assert lesson["text"].startswith("Before `make lint`: remove unused imports (F401).")
    repo.run("lesson", "accept", lesson["id"][:4])
    assert "remove unused imports" in repo.told() and not repo.holds("RAW_OUTPUT") and not repo.holds("session-")
    assert [
        bool(repo.tool("Bash", event="PreToolUse", command=line))
        for line in ("make test", "cd a && make lint", "make lint")
    ] == [False, True, False]
    for fails, verdict in ((False, "working"), (True, "no effect")):
        for n in range(3):
            linting(home, f"later-{n}", repo.path, fails=fails, days_ago=-1)
        assert repo.json("lesson", "list")[0]["effect"]["verdict"] == verdict
    agents = repo.write("AGENTS.md", "# Rules\r\nBe kind")
    assert (
        "+- Before `make lint`" in repo.run("lesson", "promote", lesson["id"]).stdout
        and "lint" not in agents.read_text()
    )
    repo.run("lesson", "promote", lesson["id"], "--yes")
    assert agents.read_bytes() == f"# Rules\r\nBe kind\r\n- {lesson['text']}\r\n".encode()
    assert "AGENTS.md already speaks" in repo.json("reflect")["patterns"][0]["recommendation"]
    repo.run("lesson", "promote", lesson["id"], "--to", "skill", "--yes")
    assert (repo.path / ".claude/skills/lesson-make-lint/SKILL.md").exists()
    repo.run("lesson", "reject", lesson["id"])
    assert repo.json("lesson", "list") == repo.json("notes") == []


def test_the_first_day(repo, home):
    for n in range(3):
        linting(home, f"s{n}", repo.path)
    assert "3 past transcripts" in repo.run("init", "--harness", "claude").stdout and "work stopped" not in repo.told()
    assert "has 1 lesson" in repo.run("init", "--harness", "claude", "--yes").stdout
    assert "Edited: a.py" in repo.told() and repo.json("log") == []
    assert (
        "F401" in repo.json("search", "--transcripts", "imported unused")[0]["text"]
        and repo.json("search", "--transcripts", "zebra") == []
    )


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
