import json

import pytest

from tests.support.transcripts import EDIT, TEST, lines_of, linting, save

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
    assert [pattern["cause"] for pattern in report["patterns"] if pattern["lesson"]] == ["mise run lint"]
    assert "No difference" not in report["text"] and "Which workflows take most tool calls?" in report["text"]
    (release,) = repo.json("reflect", "--sessions", "--all", "release", "workflow", env=env)["summaries"]
    assert "changelog" in release["goal"]
    assert gpt2(report["text"]) < 4000 and len(repo.json("reflect", "--sessions", env=env)["summaries"]) == 50
    assert 0 < len(repo.json("reflect", "--sessions", "rebase", env=env)["summaries"]) < 25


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
        ["Wrong file (judged by a user)"],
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


@pytest.mark.parametrize(
    ("other", "hidden"), [("make lint:docs", False), ("make lint-all", False), ("make lint", True)]
)
def test_only_a_note_on_the_same_command_stands_in_for_its_lesson(repo, home, other, hidden):
    for n in range(3):
        linting(home, f"session-{n}", repo.path)
    repo.run("note", "lesson", f"Before `{other}`: remove unused imports (F401).")
    assert ("already speaks" in repo.json("reflect")["patterns"][0]["recommendation"]) == hidden


def test_the_loop_from_pattern_to_lesson_to_its_effect(repo, home):
    for n in range(3):
        assert repo.json("lesson", "list") == []
        linting(home, f"session-{n}", repo.path)
    assert "Too few" in repo.json("reflect")["questions"][2]["answer"]
    (lesson,) = repo.json("lesson", "list")
    assert lesson["text"] == "Write code that passes F401: that is where `make lint` fails here."
    repo.run("lesson", "accept", lesson["id"][:4])
    assert "passes F401" in repo.told() and not repo.holds("RAW_OUTPUT") and not repo.holds("session-")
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
        "+- Write code that passes" in repo.run("lesson", "promote", lesson["id"]).stdout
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
    assert "3 past transcripts" in repo.run("init", "--harness", "claude").stdout and "Tidy the" in repo.told()
    assert "has 1 lesson" in repo.run("init", "--harness", "claude", "--yes").stdout
    assert "Edited: a.py" in repo.told() and repo.json("log") == []
    assert (
        "F401" in repo.json("search", "--transcripts", "imported unused")[0]["text"]
        and repo.json("search", "--transcripts", "zebra") == []
    )
