"""Cline's CLI. It runs in its own process: by default it would start a hub that outlives it."""

import json

from testbed.agents import Agent
from testbed.model import Turn


class Cline(Agent):
    key, name, pattern, model = "cline", "cline", "@cline/cli-*/bin/cline", "scripted-1"

    def talk(self, *turns, options=(), **more):
        """With only a prompt it works unattended, and must end by submitting. Only `--act` has sub-agents."""
        if any(turn.tool.startswith("subagent_") for turn in turns):
            options = ["--act", *options]
        if "--act" not in options:
            *turns, last = turns if turns and not turns[-1].tool else (*turns, Turn("Done."))
            turns.append(
                last._replace(tool="submit_and_exit", arguments={"summary": last.text.ljust(10), "verified": True})
            )
        return super().talk(*turns, options=options, **more)

    def command(self, url, options, prompt):
        (folder := self.home / ".cline" / "data" / "settings").mkdir(parents=True, exist_ok=True)
        settings = {"provider": "openai-compatible", "apiKey": "none", "model": self.model, "baseUrl": f"{url}/v1"}
        settings["contextWindow"] = 40_000  # without one it never compacts
        provider = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
        providers = {
            "version": 1,
            "lastUsedProvider": "openai-compatible",
            "providers": {"openai-compatible": provider},
        }
        (folder / "providers.json").write_text(json.dumps(providers))
        (folder / "global-settings.json").write_text(json.dumps({"telemetryOptOut": True}))
        # It takes a prompt of one word for a mistyped command.
        return [*options, prompt if " " in prompt else f"{prompt} "], {
            "CLINE_NO_AUTO_UPDATE": "1",
            "CLINE_PLUGIN_IMPORT_TIMEOUT_MS": "60000",  # in a new HOME nothing is cached
            "CLINE_TELEMETRY_DISABLED": "1",
            "CLINE_SESSION_BACKEND_MODE": "local",
        }

    def shell(self, *commands):
        return Turn(tool="run_commands", arguments={"commands": commands})

    def read(self, name):
        return Turn(tool="read_files", arguments={"files": [{"path": str(self.repo.path / name)}]})

    def write(self, name, text="new\n"):
        return Turn(tool="editor", arguments={"path": str(self.repo.path / name), "new_text": text})

    def mcp(self, tool, **arguments):
        return Turn(tool=f"passdown_{tool}", arguments=arguments)

    def spawn(self, role):
        return [Turn(tool=f"subagent_{role}", arguments={"prompt": "CHILD"})]

    def overflow(self):
        """It trusts its own estimate of the context more than the provider's count, so the output must be long."""
        return [self.shell(*(f"seq {n} 9000" for n in range(4))), self.shell("echo long")._replace(usage=5_000_000)]

    def compact(self):
        return self.talk(*self.overflow()).main[-1]
