"""One piece of work through all nine real programs."""

from testbed.agent_cline import Cline
from testbed.agent_copilot import Copilot
from testbed.agent_kilo import Kilo
from testbed.agent_pi import Pi
from testbed.agent_qwen import Qwen
from testbed.agents import AGENTS
from tests.harnesses.test_real import hire


def test_each_is_briefed_once_with_the_last_ones_handoff_and_work_and_signs_its_own(repo):
    agents = [hire(kind, repo) for kind in (*AGENTS, Copilot, Qwen, Kilo, Pi, Cline)]
    repo.run("init", *(f"--harness={agent.key}" for agent in agents))
    repo.run("note", "decision", "Sign with RS256")
    for leg, agent in enumerate(agents):
        sent = agent.talk(agent.write(f"leg{leg}.py"), agent.mcp("handoff", text=f"Leg {leg} is done")).main[0]
        assert sent.count("Sign with RS256") == 1, agent.key
        assert leg == 0 or (f"Leg {leg - 1} is done" in sent and f"Edited: leg{leg - 1}.py" in sent), agent.key
        assert [(n["text"], n["harness"]) for n in repo.json("notes", "--kind", "handoff")] == [
            (f"Leg {leg} is done", agent.name)
        ]
    assert {work["harness"]: work["files"] for work in repo.json("resume")} == {
        agent.name: [f"leg{leg}.py"] for leg, agent in enumerate(agents)
    }
    assert sorted(each["harness"] for each in repo.json("reflect")["summaries"]) == sorted(
        agent.name for agent in agents
    )
