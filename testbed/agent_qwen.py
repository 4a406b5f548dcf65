"""The real Qwen Code, headless."""

import json

from testbed.agents import Agent
from testbed.model import Turn


class Qwen(Agent):
    key, name, pattern, model = "qwen", "qwen-code", ".bin/qwen", "scripted-1"

    node = 22

    def command(self, url, options, prompt):
        (path := self.home / ".qwen" / "settings.json").parent.mkdir(exist_ok=True)
        own = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "tools": {"todoWrite": {"enabled": True}},
            # Its own helpers would take the script's turns.
            "memory": dict.fromkeys(("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill"), False),
        }
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | own))
        return ["--yolo", *options, "-p", prompt], {
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "none",
            "OPENAI_MODEL": self.model,
            "QWEN_USAGE_STATISTICS_ENABLED": "false",
            "QWEN_CODE_NO_RELAUNCH": "true",  # it would start twice, only to raise its memory limit
        }

    def shell(self, command):
        return Turn(tool="run_shell_command", arguments={"command": command})

    def read(self, name):
        return Turn(tool="read_file", arguments={"file_path": str(self.repo.path / name)})

    def write(self, name, text="new\n"):
        return Turn(tool="write_file", arguments={"file_path": str(self.repo.path / name), "content": text})

    def todo(self, text):
        return Turn(tool="todo_write", arguments={"todos": [{"id": "1", "content": text, "status": "pending"}]})

    def mcp(self, tool, **arguments):
        return Turn(tool=f"mcp__passdown__{tool}", arguments=arguments)

    def spawn(self, role):
        given = {"description": "Check", "prompt": "CHILD", "subagent_type": role, "run_in_background": False}
        return [Turn(tool="agent", arguments=given)]

    def compact(self):
        return self.talk(self.shell("seq 3000"), self.shell("echo on")._replace(usage=170_000)).main[-1]
