"""The real Copilot CLI."""

import tempfile
import time
from pathlib import Path

from testbed.agents import Agent
from testbed.model import Turn
from testbed.places import USER_HOME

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

    def compact(self, first=None):
        """It compacts in the background, and the brief comes with the first call after its transcript says so."""
        long = (first or self.shell("echo long"))._replace(usage=5_000_000)
        later = (self.shell(f"echo {n}")._replace(then=self._await_compaction) for n in range(3))
        return self.talk(long, self.shell("echo on"), *later).main[-1]

    def _await_compaction(self):
        """It writes its transcript only in a pause, such as a real model leaves before each answer."""
        (transcript,) = self.home.glob(".copilot/session-state/*/events.jsonl")
        deadline = time.monotonic() + 10
        while "session.compaction_complete" not in transcript.read_text() and time.monotonic() < deadline:
            time.sleep(0.02)
