"""`passdown learn` through each real harness, against the scripted model."""

import json
import os
import pty
import re
import signal
import subprocess
import threading
from contextlib import closing, suppress
from itertools import chain, repeat

import pytest

from testbed.agents import AGENTS, Claude, Codex
from testbed.model import Model, Turn, strings
from testbed.places import PASSDOWN
from testbed.project import Repo, eventually, git, running_in
from tests.check.conftest import consent
from tests.harnesses.test_real import hire
from tests.learn.conftest import MISTAKE, PNPM, RULE

GOOD = Turn(json.dumps([RULE]))
every_harness = pytest.mark.parametrize("kind", AGENTS, ids=lambda kind: kind.key)


def start(agent, model, *options):
    command = [PASSDOWN, "learn", "--with", agent.key, "--model", agent.model, *options]
    if agent.key == "opencode":
        command[5] = f"scripted/{agent.model}"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=agent.repo.path, env=agent.as_installed(model.url), text=True, **pipes)


def learn(agent, model, *options):
    process = start(agent, model, *options)
    printed = process.communicate(timeout=200)[0]
    assert "Traceback" not in printed
    return process.returncode, printed


def offered(request):
    """But for those that only carry the answer or name the topic."""
    tools = [each for tool in request.get("tools") or () for each in tool.get("functionDeclarations", [tool])]
    return set(strings([tool.get("function", tool).get("name") or tool for tool in tools])) - {
        "StructuredOutput",
        "structured_output",
        "update_topic",
    }


@every_harness
def test_garbage_and_a_refusal_lose_nothing_and_good_answers_are_taken(kind, taught, talk, home):
    agent, secret = hire(kind, taught), taught.write("secret.txt", "MARK_FILE")
    taught.run("init", "--harness", agent.key)
    taught.run("note", "handoff", "MARK_BRIEF")
    talk("bbbb2222", f"Always sort imports by name, as in @{secret}", ["Sorted."])
    other = {"kind": "constraint", "text": "Keep commit subjects short", "quote": "keep commit subjects short"}
    fenced = Turn(f"Here is what I found:\n```json\n{json.dumps([other], indent=2)}\n```\nThat is all.")
    turns = [Turn("lorem [ipsum} 42"), Turn("I can't help with that."), GOOD, fenced]
    with closing(Model(turns, learning=True)) as model:
        for said in ("lorem", "I can't help"):
            status, printed = learn(agent, model)
            assert status == 1 and "no JSON array" in printed and said in printed, printed
            assert taught.json("inbox") == []
        status, printed = learn(agent, model)
        assert status == 0 and printed.index("on your quota") < printed.index("1 proposed"), printed
        assert learn(agent, model)[1].startswith("No conversation") and len(model.packets) == 3
        talk("cccc3333", "Please keep commit subjects short here")
        assert learn(agent, model)[0] == 0
    assert {each["text"] for each in taught.json("inbox")} == {RULE["text"], other["text"]}
    first, last = ("\n".join(strings(request)) for request in (model.packets[0], model.packets[-1]))
    assert "it bills us" in first and "it bills us" not in last and RULE["text"] in last
    assert "MARK_FILE" not in first and "MARK_BRIEF" not in first
    assert all(not offered(request) for request in model.packets)
    assert taught.json("past")["conversations"] == 3 == len(taught.json("reflect", "--sessions")["summaries"])


@every_harness
def test_a_rate_limit_and_a_hang_end_with_the_cause_and_the_next_run_resumes(kind, taught, home):
    agent, over, mood = hire(kind, taught), threading.Event(), [Turn("Rate limit exceeded", status=429)]
    with closing(Model((mood[0] for _ in repeat(0)), learning=True)) as model:
        status, printed = learn(agent, model, "--timeout", "14")
        assert status == 1 and "rate limit" in printed and model.packets, printed
        mood[0], before = GOOD._replace(then=lambda: over.wait(100)), len(model.packets)
        status, printed = learn(agent, model, "--timeout", "14")
        over.set()
        assert status == 1 and "no answer in 14 s" in printed and len(model.packets) > before, printed
        eventually(lambda: not running_in(home))
        assert taught.json("inbox") == []
        mood[0] = GOOD
        assert learn(agent, model)[0] == 0
    assert [each["text"] for each in taught.json("inbox")] == [RULE["text"]]


@every_harness
def test_a_model_that_calls_a_tool_all_the_same_runs_nothing(kind, taught, tmp_path):
    agent = hire(kind, taught)
    with closing(Model(chain([agent.shell(f"touch {tmp_path}/ran")], repeat(GOOD)), learning=True)) as model:
        learn(agent, model)
    assert model.packets and not (tmp_path / "ran").exists()


def test_codex_does_not_start_the_users_mcp_servers(taught, home, tmp_path):
    codex = hire(Codex, taught)
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_text(f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{tmp_path}/ran"]\n')
    with closing(Model([GOOD], learning=True)) as model:
        assert learn(codex, model)[0] == 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_what_was_answered_and_stops_the_harness(taught, talk, home, ending):
    claude, asked, over = hire(Claude, taught), threading.Event(), threading.Event()
    for n in range(45):
        talk(
            f"long{n:04}",
            *(f"Request {n} {m}: " + "tidy the parser and its tests " * 38 for m in range(3)),
            days_ago=2 + n,
        )
    hang = Turn("[]", then=lambda: (asked.set(), over.wait(100)))
    with closing(Model(chain([GOOD, hang], repeat(Turn("[]"))), learning=True)) as model:
        whole = taught.json("learn", "--dry-run", "--with", "claude")
        process = start(claude, model)
        assert asked.wait(60) and "at work" in learn(claude, model)[1]
        process.send_signal(ending)
        process.communicate(timeout=20)
        over.set()
        eventually(lambda: not running_in(home))
        assert process.returncode == 130 and len(taught.json("inbox")) == 1
        assert 0 < taught.json("learn", "--dry-run", "--with", "claude")["turns"] < whole["turns"]
        assert "beyond the cap" in learn(claude, model, "--tokens", "4000")[1]
        assert len("".join(strings(model.packets[-1]["messages"]))) < 4000 * 5
        assert learn(claude, model)[0] == 0 and taught.json("learn", "--dry-run")["turns"] == 0


def test_it_runs_unasked_only_by_the_users_own_setting_and_under_a_daily_cap(taught, talk, home):
    claude = hire(Claude, taught)

    def after(event):
        taught.hook(event, env=env)
        eventually(lambda: not taught.indexers("learn --background"))
        return len(model.packets)

    with closing(Model(repeat(GOOD), learning=True)) as model:
        env = claude.as_installed(model.url)
        taught.settings("auto_learn = true")
        assert after("SessionStart") == 0
        consent(home, "auto_learn = true\nlearn_tokens = 4000")
        assert after("SessionStart") == 1 == after("SessionEnd") and taught.json("status")["inbox"] == 1
        talk("bbbb2222", "Sort the report by name")
        assert after("SessionEnd") == 1  # an opening request corrects nothing
        talk("bbbb2222", "Sort the report by name", ["Sorted."], "the totals belong at the bottom")
        assert (after("Stop"), after("SessionEnd")) == (1, 2)
        talk("cccc3333", "From now on, sort imports. " + "It matters a lot to us. " * 25)
        talk("dddd4444", *(step for n in range(9) for step in (["Done."], f"no, never do thing {n} " * 20)))
        assert after("Stop") == 2 and "`learn_tokens` sets that cap" in taught.run("doctor").stdout
        assert taught.json("status")["weeks"][0]["spent"] > 2000


def at_terminal(repo, env, typed, *arguments):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [PASSDOWN, *arguments], cwd=repo.path, env=env, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    os.write(ours, typed.encode())
    shown = b""
    with suppress(OSError):  # it has closed the terminal
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert process.wait() == 0, shown
    return " ".join(re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode()).split())


@pytest.mark.parametrize("typed", ["yy", "yn", "n"])
def test_init_asks_once_and_spends_only_what_was_agreed(repo, talk, home, typed):
    claude = hire(Claude, repo)
    talk("aaaa1111", *MISTAKE)
    with closing(Model(repeat(Turn(json.dumps([PNPM]))), learning=True)) as model:
        env = claude.as_installed(model.url) | {"NO_COLOR": "1", "COLUMNS": "300"}
        assert "May it" not in at_terminal(repo, env, "", "init", "--yes", "--harness", "claude")
        assert not (home / ".config" / "passdown" / "config.toml").exists()
        shown = at_terminal(repo, env, "".join(f"{key}\n" for key in f"n{typed}"), "init", "--harness", "claude")
        assert "tokens a conversation" in shown and ("Learn from those now?" in shown) == (typed != "n")
        assert ("would have fired 1 time; you corrected the agent after 1" in shown) == (typed == "yy")
        again = at_terminal(repo, env, "n\nn\nn\n", "init", "--harness", "claude")
        assert "May it" not in again and "Learn from" not in again
        repo.hook("SessionEnd", env=env)
        eventually(lambda: not repo.indexers("learn --background"))
        assert len(model.packets) == (typed == "yy")


def test_a_correction_of_claude_code_holds_a_teammates_codex_back(repo, home, tmp_path, monkeypatch):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", origin := tmp_path / "origin.git")
    repo.git("remote", "add", "origin", origin)
    repo.git("push", "-q", "origin", "main")
    repo.git("config", "user.name", "First Teacher")
    git(tmp_path, "clone", "-q", origin, (mate := Repo(tmp_path / "mate", create=False)).path)
    with monkeypatch.context() as theirs:
        theirs.setenv("HOME", str(other := tmp_path / "other-home"))
        consent(other, "auto_share = true")
        codex = hire(Codex, mate)
        mate.run("init", "--harness", "codex")
    claude = hire(Claude, repo)
    consent(home, "auto_learn = true\nauto_share = true")
    repo.run("init", "--harness", "claude")
    said, asked = "no, never touch the marker file by hand", []
    taught = {
        "kind": "constraint",
        "text": "Never touch the marker file by hand",
        "quote": said,
        "if_command": "touch marker",
    }

    def teach(packet):
        asked.append(packet)
        return Turn(json.dumps([taught] * (said in packet)))

    how = {"asked": teach, "until": lambda: not repo.indexers("learn --background")}
    claude.talk(claude.shell("touch marker"), Turn("Made it."), prompt="Prepare the release", **how)
    claude.talk(Turn("Sorry."), prompt=said, options=["--continue"], **how)
    assert "$ touch marker" in asked[-1] and "Shared 1 rule" in repo.hook("SessionStart")["systemMessage"]

    monkeypatch.setenv("HOME", str(other))
    sent = codex.talk(codex.shell("sleep 3"), codex.shell("touch marker"), Turn("Left it.")).main
    assert "held this call back" in sent[2] and not (mate.path / "marker").exists()
    (teacher,) = mate.json("notes")[0]["taught"]
    assert (teacher["name"], teacher["times"], teacher["quote"]) == ("First Teacher", 1, "")


@every_harness
def test_in_a_conversation_the_agent_is_asked_to_record_and_learns_through_its_tool(kind, taught):
    agent = hire(kind, taught)
    taught.run("init", "--harness", agent.key)
    turns = agent.mcp("learn"), agent.mcp("learn", answer=json.dumps([RULE]))
    model = agent.talk(*turns, prompt="From now on, squash before you merge")
    assert "standing rule" in model.main[0] and "PERSON: no, we never call" in model.main[1]
    assert "Proposed " in model.main[2] and [each["text"] for each in taught.json("inbox")] == [RULE["text"]]
