"""Rules in each real harness, against the scripted model."""

import threading

import pytest

from testbed.agent_cline import Cline
from testbed.agent_copilot import Copilot
from testbed.agent_kilo import Kilo
from testbed.agent_pi import Pi
from testbed.agent_qwen import Qwen
from testbed.agents import Claude, Codex, Gemini, OpenCode
from testbed.model import Turn
from tests.check.conftest import consent, finding, outcomes, rule
from tests.harnesses.test_real import hire

SENDING = (Claude, Codex, Gemini, Copilot, Qwen)
RESUMING = {OpenCode: ["--continue"], Kilo: ["--continue"], Pi: ["--continue"]}


def each(*kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.key)


def wired(kind, repo):
    agent = hire(kind, repo)
    repo.run("init", "--harness", agent.key)
    return agent


def faults(repo):
    return path.read_text() if (path := repo.store / "faults.log").exists() else ""


@each(*SENDING, *RESUMING, Cline)
def test_held_back_heeded_overruled_and_sent_back_once(kind, repo):
    agent = wired(kind, repo)
    rule(repo, "Leave the first alone", "--if-command", "touch first")
    rule(repo, "Leave the second alone", "--if-command", "touch second")
    rule(repo, "Log instead", "--if-added", r"print\(")
    rule(repo, "Verify the work", "--needs", "sh verify", "--file", "*.py")
    repo.write("verify", "touch verified\n")
    turns = [agent.shell("touch first"), agent.shell("touch second"), agent.shell("touch second")]
    turns += [agent.write("a.py", "print(1)\n"), Turn("Finished."), agent.shell("sh verify"), Turn("Verified.")]
    sent = agent.talk(*turns).main
    assert "held this call back" in sent[1] and "held this call back" not in sent[0]
    assert not (repo.path / "first").exists() and (repo.path / "second").exists()
    assert "What you just added" in sent[4] and "What you just added" not in sent[3]
    assert outcomes(repo)[:3] == [("call", "heeded"), ("call", "overruled"), ("edit", "overruled")]
    if kind in SENDING:
        assert len(sent) == 7 and "Before you finish" in sent[5] and outcomes(repo)[3:] == [("hand-back", "heeded")]
    elif kind in RESUMING:
        assert len(sent) == 5
        assert "has passed since the last change" in agent.talk(options=RESUMING[kind]).main[0]
    assert faults(repo) == ""
    repo.run("past")
    assert "Before you finish" not in repo.run("learn", "--packet").stdout


def test_no_turn_goes_to_github_when_copilot_hides_the_users_own_provider(repo, home):
    agent = wired(Copilot, repo)
    consent(home, "auto_check = true\n")
    rule(repo, "Do not copy code", "--judged")
    assert agent.talk(agent.write("a.py"), Turn("Finished."), asked=finding("new")).questions == []
    assert "nothing is sent" in faults(repo) and "used your own provider" in repo.run("doctor").stdout


@each(Claude, Codex, Gemini, Qwen, OpenCode)
def test_the_judge_sends_the_agent_back_once_and_a_hanging_one_lets_it_go(kind, repo, home):
    agent, over = wired(kind, repo), threading.Event()
    consent(home, "auto_check = true\ncheck_seconds = 70\n")
    rule(repo, "Do not copy code", "--judged")
    repo.write("mine.py", "MARK_PERSON = 1\n")
    turns = agent.write("a.py", "def copied(): pass\n"), Turn("Finished."), agent.write("b.py"), Turn("Mended.")
    model = agent.talk(
        *turns, prompt="Add MARK_ASKED", asked=finding("def copied()"), until=lambda: not repo.indexers("check")
    )
    (packet,) = model.questions
    assert "MARK_ASKED" in packet and "MARK_PERSON" not in packet and faults(repo) == ""
    if kind is OpenCode:
        assert "Use the helper" in agent.talk(options=["--continue"]).main[0]
        return
    assert len(model.main) == 4 and "Use the helper" in model.main[2] and outcomes(repo) == [("judged", "heeded")]
    consent(home, "auto_check = true\ncheck_seconds = 1\n")

    def let_go():
        over.set()
        return not repo.indexers("check")

    hanging = Turn("lorem", then=lambda: over.wait(60))
    model = agent.talk(agent.write("c.py"), Turn("Finished."), asked=lambda _: hanging, until=let_go)
    assert len(model.main) == 2 and agent.process.returncode == 0
    assert "a turn went unchecked" in repo.run("doctor").stdout


def test_which_turns_are_checked_and_what_is_sent(repo, home):
    agent = wired(Claude, repo)
    consent(home, "auto_check = true\n")
    repo.settings('trail_ignore = ["private/"]')
    rule(repo, "Do not copy code", "--judged")
    how = {"asked": lambda _: Turn('{"findings": []}'), "until": lambda: not repo.indexers("check")}
    assert agent.talk(agent.write("a.py"), Turn("Shall I go on?"), **how).questions == []
    assert agent.talk(agent.shell("ls"), Turn("Looked."), **how).questions == []
    turns = agent.write("private/b.py", "MARK_HIDDEN"), agent.shell(f"echo MARK_SHELL ghp_{'a1B2' * 9} > c.py")
    (packet,) = agent.talk(*turns, Turn("Done."), **how).questions
    assert "+MARK_SHELL" in packet and "MARK_HIDDEN" not in packet and "a1B2" not in packet
    consent(home, "auto_check = true\ncheck_tokens = 1000\n")
    assert agent.talk(agent.write("d.py"), Turn("Done."), **how).questions == []
    assert "`check_tokens` sets that cap" in repo.run("doctor").stdout
