"""The real Copilot CLI against a scripted model, and its real transcripts."""

import json
import shutil
import threading
from contextlib import closing

import pytest

from passdown.harnesses import registry
from passdown.harnesses.copilot import transcripts
from testbed.agent_copilot import Copilot
from testbed.agents import Claude
from testbed.model import Model, Turn, strings
from tests.harnesses.test_real import hire
from tests.learn.conftest import RULE, talk, taught  # noqa: F401
from tests.learn.test_headless import GOOD, learn, offered
from tests.support.notes import crowd_the_brief

CLOSING = "The lexer is written, but escaped quotes still break it."


def test_one_conversation_beside_the_hooks_of_claude_code_and_vs_code(repo):
    agent = hire(Copilot, repo)
    repo.run("init", "--harness=copilot", "--harness=claude", "--harness=vscode", "--team")
    repo.write("auth.py", "x = 1\n")
    repo.write("legacy/keep.py", "")
    repo.write("run-tests.sh", "sleep 1; exit 1\n")
    crowd_the_brief(repo)
    model = agent.talk(
        agent.read("auth.py"),
        agent.write("legacy/old.py"),
        agent.mcp("note", kind="decision", text="Rotate keys monthly"),
        *agent.spawn("tester"),
        agent.write("lexer.py"),
        agent.todo("Handle escaped quotes"),
        agent.shell("sh run-tests.sh", mode="async"),
        Turn(tool="read_bash", arguments={"shellId": "1", "delay": 20}),
        Turn(CLOSING),
        child=[agent.shell("passdown note failure 'Found by the sub-agent'")],
        prompt="PARENT: how does the invoice exporter round cents?",
    )
    first, after_read, after_edit, *_ = model.main
    assert first.count("Legacy code is frozen") == first.count("rounds cents half up") == 1
    assert "Clock skew" not in first and after_read.count("Clock skew rejects fresh logins") == 1
    assert "is in excluded scope" in after_edit and not (repo.path / "legacy/old.py").exists()
    assert model.child[0].count("Your role: tester") == 1 and "Your role:" not in first

    childs, parents = (event["provenance"] for event in repo.json("log")[:2])
    assert {(who["harness"], who["model"]["value"]) for who in (childs, parents)} == {(agent.name, agent.model)}
    assert childs["instance"] != parents["instance"]
    assert [note["role"] for note in repo.json("notes") if note["text"].startswith("Found by")] == ["tester"]

    repo.settings("")
    told = repo.told(session="next")
    for words in (agent.name, "lexer.py", '"sh run-tests.sh" FAILED', "Handle escaped quotes", CLOSING):
        assert words in told
    (summary,) = repo.json("reflect")["summaries"]
    assert summary["harness"] == agent.name and "how does the invoice" in summary["goal"] and not summary["skipped"]
    assert [sub["agent"] for sub in summary["subagents"]] == ["tester"] and summary["tool_errors"] == 2
    assert not (repo.store / "faults.log").exists()


def test_with_claudes_hooks_alone_it_is_itself_and_a_claude_in_its_shell_is_claude(repo):
    agent, claude = hire(Copilot, repo), hire(Claude, repo)
    repo.run("init", "--harness", "claude")
    repo.run("note", "decision", "Sign with RS256")
    repo.write("run-tests.sh", "exit 1\n")
    turns = agent.write("lexer.py"), agent.shell("sh run-tests.sh"), agent.shell("env -0 > .git/environment")
    assert agent.talk(*turns).main[0].count("Sign with RS256") == 1
    variables = (line.partition("=") for line in (repo.path / ".git/environment").read_text().split("\0"))
    inherited = {name: value for name, _, value in variables if name.startswith("COPILOT")}
    sent = claude.talk(claude.shell("passdown note fact 'From within'"), env=inherited).main[0]
    assert inherited["COPILOT_CLI"] and agent.name in sent and '"sh run-tests.sh" FAILED' in sent
    assert repo.json("log")[0]["provenance"]["harness"] == claude.name


def test_a_shared_set_up_briefs_again_after_compaction(repo):
    agent = hire(Copilot, repo)
    repo.run("init", "--harness", "copilot", "--shared")
    repo.run("note", "decision", "Sign with RS256")
    last = agent.compact(agent.mcp("note", kind="fact", text="Tokens last an hour"))
    assert "summary of a long conversation" in last and last.count("Sign with RS256") == 1
    assert repo.json("log")[0]["provenance"]["harness"] == agent.name


def test_learn_runs_nothing_and_takes_a_good_answer_after_a_failure(taught, talk, home, tmp_path):  # noqa: F811
    agent, secret = hire(Copilot, taught), taught.write("secret.txt", "MARK_FILE")
    (home / ".copilot").mkdir()
    servers = {"mcpServers": {"own": {"command": "touch", "args": [f"{tmp_path}/ran"]}}}
    (home / ".copilot/mcp-config.json").write_text(json.dumps(servers))
    taught.run("init", "--harness", "copilot")
    taught.run("note", "handoff", "MARK_BRIEF")
    talk("bbbb2222", f"Always sort imports by name, as in @{secret}", ["Sorted."])
    turns = Turn("No such model", status=400), agent.shell(f"touch {tmp_path}/ran"), GOOD
    with closing(Model(turns, learning=True)) as model:
        status, printed = learn(agent, model)
        assert status == 1 and "Copilot CLI" in printed and taught.json("inbox") == [], printed
        status, printed = learn(agent, model)
        assert status == 0, printed
    assert [each["text"] for each in taught.json("inbox")] == [RULE["text"]] and not (tmp_path / "ran").exists()
    assert not any(offered(request) or "MARK_" in "".join(strings(request)) for request in model.packets)
    assert len(taught.json("reflect", "--sessions")["summaries"]) == 2


def test_a_stop_waits_for_a_transcript_that_is_not_made_yet(tmp_path):
    said = {"type": "assistant.message", "data": {"content": "All done."}, "timestamp": "2026-03-14T10:00:01.000Z"}
    path = tmp_path / "events.jsonl"
    threading.Timer(0.05, path.write_text, [json.dumps(said, separators=(",", ":")) + "\n"]).start()
    stop = {"hook_event_name": "Stop", "session_id": "s", "transcript_path": str(path), "timestamp": said["timestamp"]}
    assert registry.get("copilot").parse(stop).text == "All done."


def test_a_command_is_known_inside_its_skill(hooked):
    def invoked(name, body):
        prompt = f'The user explicitly invoked the "/{name}" skill.\n\n<skill-context name="{name}">\nBase: /s\n\n'
        hooked.hook("UserPromptSubmit", harness="copilot", prompt=f"{prompt}{body}\n\n</skill-context>")

    invoked("remember", "remember: Deploy on Tuesdays")
    invoked("other", "remember: Words of a skill's author")
    assert hooked.texts() == ["Deploy on Tuesdays"]
    invoked("memory-off", "passdown off")
    assert hooked.told() == ""


@pytest.mark.parametrize("given", [str, lambda patch: {"input": patch}])
def test_a_patch_is_an_edit(given):
    patch = given("*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 2\n*** End Patch")
    edit = registry.get("copilot").parse({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": patch})
    assert (edit.tool, edit.paths, edit.passages) == ("edit", ["a.py"], ["x = 1"])


def prompts(transcript):
    return [step.activity.text for step in transcript.steps if step.activity.kind == "prompt"]


def test_real_transcripts_are_read_whole(unpacked, home):
    read = {}
    for path in (unpacked("recordings") / "copilot").iterdir():
        (folder := home / ".copilot/session-state" / path.stem).mkdir(parents=True)
        shutil.copy(path, folder / "events.jsonl")
    for source in transcripts.discover():
        read[source.path.split("/")[-2].rpartition("-")[0]] = transcript = transcripts.read(source)
        assert source.project.startswith("/") and not transcript.skipped
    assert "6 times 7" in prompts(read["mid-turn-message-queued"])[1]
    assert len(prompts(read["autonomous-loop"])) == len(prompts(read["foreground-subagent"])) == 1
    assert [sub.agent for sub in read["foreground-subagent"].subagents] == ["task", "task"]
    assert "compacted" in [step.activity.kind for step in read["context-compaction"].steps]
    assert len(set(again := prompts(read["session-resume"]))) == len(again) > 1
    assert sum(read["token-accounting"].tokens.values()) > 0


def test_history_that_forks_copy_counts_once_whatever_became_of_the_original(home):
    def save(id, day, *said):
        start = {"sessionId": id, "context": {"cwd": "/project"}}
        events = [{"type": "session.start", "id": "first", "timestamp": f"2026-03-0{day}T00:00:00Z", "data": start}]
        events += [{"type": "user.message", "id": text, "data": {"content": text}} for text in said]
        (folder := home / ".copilot/session-state" / id).mkdir(parents=True)
        (folder / "events.jsonl").write_text("".join(f"{json.dumps(event)}\n" for event in events) + '{"type": "us')
        return folder

    def heard():
        return {source.id: prompts(transcripts.read(source)) for source in transcripts.discover()}

    original = save("z", 1, "shared", "later")
    save("b", 2, "shared", "one way")
    save("a", 3, "shared", "another")
    assert heard() == {"z": ["shared", "later"], "b": ["one way"], "a": ["another"]}
    shutil.rmtree(original)
    shutil.copytree(original.with_name("b"), original.with_name("restored") / "b")
    assert heard() == {"b": ["shared", "one way"], "a": ["another"]}
    assert all(transcripts.read(source).skipped == {"cut or damaged line": 1} for source in transcripts.discover())
