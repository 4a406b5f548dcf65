"""The real Pi, headless."""

import json

from testbed.agents import Agent
from testbed.model import Turn


class Pi(Agent):
    key, name, pattern, model = "pi", "pi", ".bin/pi", "scripted-1"

    node = 22

    def command(self, url, options, prompt):
        (folder := self.home / ".pi" / "agent").mkdir(parents=True, exist_ok=True)
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "x", "models": [{"id": self.model}]}
        (folder / "models.json").write_text(json.dumps({"providers": {"scripted": provider}}))
        settings = {
            "defaultProvider": "scripted",
            "defaultModel": self.model,
            "defaultProjectTrust": "always",
            "compaction": {"keepRecentTokens": 10},
        }
        (folder / "settings.json").write_text(json.dumps(settings))
        return [*options, "-p", prompt], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def shell(self, command):
        return Turn(tool="bash", arguments={"command": command})

    def read(self, name):
        return Turn(tool="read", arguments={"path": name})

    def write(self, name, text="new\n"):
        return Turn(tool="write", arguments={"path": name, "content": text})

    def mcp(self, tool, **arguments):
        return Turn(tool=f"mcp__passdown__{tool}", arguments=arguments)

    def compact(self):
        return self.talk(self.shell("seq 300"), self.shell("seq 400")._replace(usage=120_000)).main[-1]
