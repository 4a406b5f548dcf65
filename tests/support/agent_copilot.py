"""The real Copilot CLI."""

import tempfile
from pathlib import Path

from tests.support.agents import Agent
from tests.support.model import Turn
from tests.support.places import USER_HOME

# It unpacks 235 MB at its first start, which is too much for each throwaway HOME.
UNPACKED = Path(tempfile.gettempdir()) / f"passdown-copilot-{Path(USER_HOME).name}"


class Copilot(Agent):
    key, name, pattern, model = "copilot", "copilot-cli", "@github/copilot-*-*/copilot", "scripted-1"

    def command(self, url, options, prompt):
        return [*options, "-p", prompt], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": self.model,
            "COPILOT_PKG_CACHE_HOME": str(UNPACKED),
        }

    def shell(self, command, **more):
        return Turn(tool="bash", arguments={"command": command, "description": "Run", **more})

    def read(self, name):
        return Turn(tool="view", arguments={"path": str(self.repo.path / name)})

    def write(self, name, text="new\n"):
        return Turn(tool="create", arguments={"path": str(self.repo.path / name), "file_text": text})

    def todo(self, text):
        query = f"INSERT INTO todos (id, title) VALUES ('{text}', '{text}')"
        return Turn(tool="sql", arguments={"description": "Plan", "query": query})

    def mcp(self, tool, **arguments):
        return Turn(tool=f"passdown-{tool}", arguments=arguments)

    def spawn(self, role):
        start = {"name": "check", "description": "Check", "prompt": "CHILD", "agent_type": role}
        return [Turn(tool="task", arguments=start)]

    def compact(self):
        """It compacts in the background, so the conversation must last."""
        turns = self.shell("echo long")._replace(usage=5_000_000), self.shell("sleep 1"), self.shell("echo on")
        return self.talk(*turns).main[-1]
