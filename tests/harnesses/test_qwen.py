"""The real Qwen Code, against the scripted model."""

import json
import subprocess
from contextlib import closing

import pytest

from passdown.harnesses import registry
from testbed.agent_qwen import Qwen
from testbed.model import Model, Turn, strings
from testbed.places import PASSDOWN
from tests.harnesses.test_real import hire
from tests.learn.conftest import RULE, talk, taught  # noqa: F401
from tests.learn.test_headless import GOOD, learn, offered


def test_a_conversation_with_sub_agents_and_a_compaction_and_then_its_fork(repo, home):
    qwen = hire(Qwen, repo)
    repo.run("init", "--harness", "qwen", "--team")
    repo.write("auth.py", "x = 1\n")
    repo.write("run-tests.sh", "exit 1\n")
    repo.settings("budget = 400\nrefuse_excluded = true\n")
    repo.run("note", "exclusion", "Legacy code is frozen", "--file", "legacy/")
    repo.run("handoff", "--from", "engineer", "--to", "tester", "Check the expiry")
    with repo.open() as memory:
        memory.notes.add("failure", "Clock skew rejects fresh logins", files=["auth.py"])
        memory.notes.add("fact", "The invoice exporter rounds cents half up")
        for n in range(16):
            memory.notes.add("constraint", f"Filler rule number {n} that takes up the budget")
    model = qwen.talk(
        qwen.read("auth.py"),
        qwen.write("legacy/old.py"),
        qwen.write("parser.py"),
        qwen.todo("Handle escaped quotes"),
        qwen.mcp("note", kind="decision", text="Rotate keys monthly"),
        *qwen.spawn("tester"),
        *qwen.spawn("general-purpose"),
        qwen.shell("sh run-tests.sh")._replace(usage=170_000),
        Turn("The lexer is next."),
        child=[
            qwen.mcp("note", kind="failure", text="Found by the tester"),
            Turn("Checked."),
            qwen.shell(f"GEMINI_CLI=1 {PASSDOWN} note fact 'From the shell'"),
            qwen.read("parser.py"),
        ],
        prompt="PARENT: how does the invoice exporter round cents?",
    )
    first, after_read, after_refusal, *_, last = model.main
    assert first.count("Legacy code is frozen") == 1 and "rounds cents half up" in first
    assert "Stored notes on auth.py" not in first and after_read.count("Stored notes on auth.py") == 1
    assert "is in excluded scope" in after_refusal and not (repo.path / "legacy").exists()
    assert "summary of a long conversation" in last and last.count("Legacy code is frozen") == 1

    assert "Your role: tester" in model.child[0] and "Check the expiry" in model.child[0]
    assert [sent.count("Legacy code is frozen") for sent in model.child] == [1, 1, 0, 1, 1]
    writers = [event["provenance"] for event in repo.json("log")[:3]]
    assert {who["harness"] for who in writers} == {qwen.name} and len({who["instance"] for who in writers}) == 3
    assert writers[0]["model"]["value"] == writers[2]["model"]["value"] == qwen.model
    assert [note["role"] for note in repo.json("notes") if note["text"] == "Found by the tester"] == ["tester"]
    repo.settings("")
    told = repo.told()
    for words in (qwen.name, "parser.py", '"sh run-tests.sh" FAILED', "Handle escaped quotes", "The lexer is next"):
        assert words in told

    again = qwen.talk(prompt="/brief expiry", options=["--continue", "--fork-session"]).main[0]
    assert "Call Passdown's `brief` tool" in again and again.count("Legacy code is frozen") == 1
    fork, original = sorted(repo.json("reflect")["summaries"], key=lambda summary: summary["tool_calls"])
    assert original["goal"].startswith("PARENT: how does") and not original["skipped"]
    assert (original["harness"], original["models_used"]) == (qwen.name, [qwen.model])
    assert sorted(sub["agent"] for sub in original["subagents"]) == ["general-purpose", "tester"]
    assert original["tool_errors"] == 2 and (fork["tool_calls"], fork["output_tokens"]) == (0, 7)

    transcripts = registry.get("qwen").transcripts()
    next(home.glob(f".qwen/projects/*/chats/{original['session']}.jsonl")).unlink()
    (heir,) = map(transcripts.read, transcripts.discover())
    assert sum(step.activity.kind == "after" for step in heir.steps) == 8
    assert "summary of a long" in next(step.activity.text for step in heir.steps if step.activity.kind == "compacted")
    assert "passdown&gt;" not in repr(heir.steps)
    assert not (repo.store / "faults.log").exists(), (repo.store / "faults.log").read_text()


def test_learn_runs_no_tool_survives_a_failure_and_takes_a_good_answer(taught, tmp_path, home):  # noqa: F811
    qwen = hire(Qwen, taught)
    taught.run("init", "--harness", "qwen")
    taught.run("note", "handoff", "MARK_BRIEF")
    with closing(Model([qwen.shell(f"touch {tmp_path}/ran"), GOOD], learning=True)) as model:
        status, printed = learn(qwen, model)
        assert status == 1 and "Qwen Code ended with status" in printed and not (tmp_path / "ran").exists(), printed
        status, printed = learn(qwen, model)
        assert status == 0, printed
    assert [each["text"] for each in taught.json("inbox")] == [RULE["text"]]
    assert not any(map(offered, model.packets)) and "MARK_BRIEF" not in "".join(strings(model.packets))
    assert not list(home.glob(".qwen/projects/*/chats/*.jsonl"))


@pytest.mark.parametrize(("prompt", "starts"), [("", False), ('remember: "prompt":"" is $HOME \\n 100%s', True)])
def test_the_empty_prompt_after_a_tool_starts_no_python(repo, home, prompt, starts):
    repo.run("init", "--harness", "qwen")
    (entry,) = json.loads((home / ".qwen/settings.json").read_text())["hooks"]["UserPromptSubmit"]
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(repo.path), "prompt": prompt}
    feed = json.dumps(payload, separators=(",", ":"))
    done = subprocess.run(["bash", "-xc", entry["hooks"][0]["command"]], input=feed, text=True, capture_output=True)
    assert done.returncode == 0 and ("hook qwen" in done.stderr) == starts
    assert repo.texts() == [prompt.removeprefix("remember: ")] * starts
    assert (registry.get("qwen").parse(payload) is not None) == starts


def test_with_no_hook_its_shell_is_not_taken_for_geminis_and_its_memory_reaches_others(hooked, home):
    shell = {"GEMINI_CLI": "1", "QWEN_CODE": "1", "QWEN_CODE_SESSION_ID": "one"}
    assert hooked.json("note", "fact", "From its shell", env=shell)["harness"] == "qwen-code"
    folder = home / ".qwen/projects" / "".join(c if c.isalnum() else "-" for c in str(hooked.path)) / "memory/project"
    folder.mkdir(parents=True)
    (folder / "staging.md").write_text("---\nname: staging\n---\nStaging resets every night at two.\n")
    assert "Staging resets" in hooked.told() and "Staging resets" not in hooked.told(harness="qwen")
