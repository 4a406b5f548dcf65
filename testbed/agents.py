"""Real harness programs, headless: an empty environment, a throwaway HOME, no telemetry, a loopback model."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from testbed.model import Model, Turn
from testbed.places import MODULES, NODE, PASSDOWN

# Node would compile a harness's whole bundle at each start, and Bun would prepare for a long life.
QUICK = {
    "NODE_COMPILE_CACHE": str(MODULES / ".cache" / "compiled"),
    "BUN_JSC_useFTLJIT": "0",
    "BUN_JSC_useConcurrentGC": "0",
    "BUN_JSC_numberOfGCMarkers": "1",
    "BUN_JSC_largeHeapSize": str(1 << 30),
}


class Agent:
    pattern = ""
    model = ""
    node = 20  # the oldest that it runs on

    def __init__(self, repo):
        self.repo, self.home, self.process = repo, Path(os.environ["HOME"]), None

    @classmethod
    def program(cls):
        return min(MODULES.glob(cls.pattern), key=lambda path: len(str(path)), default=None)

    def talk(self, *turns, prompt="Carry on", child=(), env=None, options=(), asked=None, until=lambda: True):
        """Run one conversation, and return the model, which knows what it was sent.

        With `asked`, Passdown can put its own questions to this harness. The model stays up `until` they are over.
        """
        model = Model(turns, child, think=self.let_hooks_end, asked=asked)
        installed = self.as_installed(model.url)["PATH"].split(os.pathsep)[:1] if asked else []
        arguments, variables = self.command(model.url, [*options], prompt)
        path = os.pathsep.join([*installed, str(Path(PASSDOWN).parent), str(Path(NODE).parent), "/usr/bin", "/bin"])
        environment = {
            "HOME": str(self.home),
            "PATH": path,
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            **QUICK,
            **variables,
            **(env or {}),
        }
        self.process = subprocess.Popen(
            [self.program(), *arguments],
            cwd=self.repo.path,
            env=environment,
            text=True,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        try:
            model.printed = self.process.communicate(timeout=150)[0]
            deadline = time.monotonic() + 60
            while not until() and time.monotonic() < deadline:
                time.sleep(0.1)
        finally:
            self.kill()
            model.close()
        assert model.main or model.other, model.printed
        return model

    def as_installed(self, url):
        """The whole environment of a user whose own settings point this harness at the model."""
        (folder := self.home / "bin").mkdir(exist_ok=True)
        if not (folder / self.key).exists():
            (folder / self.key).symlink_to(self.program())
        path = os.pathsep.join([str(folder), str(Path(NODE).parent), "/usr/bin", "/bin"])
        return {"HOME": str(self.home), "PATH": path, "LANG": "C.UTF-8", **QUICK, **self.command(url, [], "")[1]}

    def let_hooks_end(self):
        """Some run in the background and die with the harness. A real model's answer takes longer than they do."""
        deadline, own = time.monotonic() + 3, f"HOME={self.home}\0".encode()

        def is_hook(process):
            with suppress(OSError):
                command = (process / "cmdline").read_bytes().replace(b"\0", b" ")
                return f" hook {self.key}".encode() in command and own in (process / "environ").read_bytes()

        while any(map(is_hook, Path("/proc").glob("[0-9]*"))) and time.monotonic() < deadline:
            time.sleep(0.02)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def die(self):
        return Turn("Never heard.", then=self.kill)

    def compact(self):
        """A conversation whose context is compacted. Returns the last request."""
        return self.talk(self.shell("echo long")._replace(usage=5_000_000), self.shell("echo on")).main[-1]


class Claude(Agent):
    key, name, pattern, model = "claude", "claude-code", "@anthropic-ai/claude-code-*/claude", "claude-opus-4-6"

    def command(self, url, options, prompt):
        variables = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
        }
        return [
            "--allowedTools",
            "Bash,Read,Edit,Write,Agent",
            "--model",
            self.model,
            *options,
            "-p",
            prompt,
        ], variables

    def shell(self, command):
        return Turn(tool="Bash", arguments={"command": command})

    def read(self, name):
        return Turn(tool="Read", arguments={"file_path": str(self.repo.path / name)})

    def write(self, name, text="new\n"):
        return Turn(tool="Write", arguments={"file_path": str(self.repo.path / name), "content": text})

    def replace(self, name, old, new):
        change = {"file_path": str(self.repo.path / name), "old_string": old, "new_string": new}
        return Turn(tool="Edit", arguments=change)

    def todo(self, text):
        return Turn(tool="TaskCreate", arguments={"subject": text, "description": text})

    def mcp(self, tool, **arguments):
        return Turn(tool=f"mcp__passdown__{tool}", arguments=arguments)

    def spawn(self, role):
        return [Turn(tool="Agent", arguments={"description": "Check", "prompt": "CHILD", "subagent_type": role})]

    def compact(self):
        self.talk()
        self.talk(prompt="/compact", options=["--continue"])
        return self.talk(options=["--continue"]).main[-1]


class Codex(Agent):
    key, name, pattern, model = "codex", "codex", ".bin/codex", "gpt-6.3-astra"

    def as_installed(self, url):
        environment, config = super().as_installed(url), self.home / ".codex" / "config.toml"
        if "model_provider" not in (old := config.read_text()):
            old = "".join(f"{name} = {value}\n" for name, value in self._settings(url).items()) + old
        config.write_text(re.sub(r'base_url="http://127\.0\.0\.1:\d+', f'base_url="{url}', old))
        return environment

    def _settings(self, url):
        return {
            "model_provider": '"scripted"',
            "model_providers.scripted": f'{{name="scripted",base_url="{url}/v1",wire_api="responses"}}',
            "analytics.enabled": "false",
            "check_for_update_on_startup": "false",
            "features.plugins": "false",
            "tools.update_plan.enabled": "true",
        }

    def command(self, url, options, prompt):
        settings = self._settings(url)
        (config := self.home / ".codex" / "config.toml").parent.mkdir(exist_ok=True)
        if f'"{self.repo.path}"' not in (config.read_text() if config.exists() else ""):
            with config.open("a") as file:
                file.write(f'\n[projects."{self.repo.path}"]\ntrust_level = "trusted"\n')
        flags = [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]
        return [
            "exec",
            *flags,
            "-m",
            self.model,
            "--dangerously-bypass-hook-trust",
            "-s",
            "workspace-write",
            *options,
            prompt,
        ], {}

    def _script(self, tool, arguments):
        return Turn(tool="exec", arguments=f"text(await tools.{tool}({json.dumps(arguments)}))")

    def shell(self, command):
        return self._script("exec_command", {"cmd": command})

    def read(self, name):
        return self.shell(f"cat {name}")

    def write(self, name, text="new\n"):
        return self._script("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{text}*** End Patch")

    def replace(self, name, old, new):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"
        return self._script("apply_patch", patch)

    def todo(self, text):
        return self._script("update_plan", {"plan": [{"step": text, "status": "pending"}]})

    def mcp(self, tool, **arguments):
        return self._script(f"mcp__passdown__{tool}", arguments)

    def spawn(self, role):
        start = {"task_name": "check", "message": "CHILD", "fork_turns": "none", "agent_type": role}
        return [
            Turn(tool=tool, namespace="collaboration", arguments=given)
            for tool, given in (("spawn_agent", start), ("wait_agent", {"timeout_ms": 60000}))
        ]


class OpenCode(Agent):
    key, name, pattern, model = "opencode", "opencode", "opencode-*-*/bin/opencode", "scripted-1"

    def command(self, url, options, prompt):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "none"},
            "models": {self.model: {"limit": {"context": 200_000, "output": 8000}}},
        }
        config = {"model": f"scripted/{self.model}", "share": "disabled", "provider": {"scripted": provider}}
        quiet = {
            f"OPENCODE_DISABLE_{name}": "1"
            for name in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        }
        (catalogue := self.home / "models.json").write_text("{}")  # its own takes seconds to load
        return ["run", *options, prompt], {
            **quiet,
            "OPENCODE_MODELS_PATH": str(catalogue),
            "npm_config_offline": "true",
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        }

    def shell(self, command):
        return Turn(tool="bash", arguments={"command": command, "description": "Run"})

    def read(self, name):
        return Turn(tool="read", arguments={"filePath": name})

    def write(self, name, text="new\n"):
        return Turn(tool="write", arguments={"filePath": name, "content": text})

    def replace(self, name, old, new):
        return Turn(tool="edit", arguments={"filePath": name, "oldString": old, "newString": new})

    def todo(self, text):
        return Turn(tool="todowrite", arguments={"todos": [{"content": text, "status": "pending", "priority": "high"}]})

    def mcp(self, tool, **arguments):
        return Turn(tool=f"passdown_{tool}", arguments=arguments)

    def spawn(self, role):
        return [Turn(tool="task", arguments={"description": "Check", "prompt": "CHILD", "subagent_type": role})]


class Gemini(Agent):
    key, name, pattern, model = "gemini", "gemini-cli", ".bin/gemini", "gemini-2.5-flash"

    def command(self, url, options, prompt):
        (path := self.home / ".gemini" / "settings.json").parent.mkdir(exist_ok=True)
        own = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | own))
        (path.parent / "trustedFolders.json").write_text(json.dumps({str(self.repo.path): "TRUST_FOLDER"}))
        return ["--yolo", "-m", self.model, *options, "-p", prompt], {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "none",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # it would start twice, only to raise its memory limit
        }

    def shell(self, command):
        return Turn(tool="run_shell_command", arguments={"command": command})

    def read(self, name):
        return Turn(tool="read_file", arguments={"file_path": name})

    def write(self, name, text="new\n"):
        return Turn(tool="write_file", arguments={"file_path": name, "content": text})

    def replace(self, name, old, new):
        change = {"file_path": name, "instruction": "Change it", "old_string": old, "new_string": new}
        return Turn(tool="replace", arguments=change)

    def todo(self, text):
        return Turn(tool="write_todos", arguments={"todos": [{"description": text, "status": "pending"}]})

    def mcp(self, tool, **arguments):
        return Turn(tool=f"mcp_passdown_{tool}", arguments=arguments)

    def spawn(self, role):
        return [Turn(tool="invoke_agent", arguments={"agent_name": role, "prompt": "CHILD"})]

    def compact(self):
        self.talk(self.shell("seq 3000"))  # it can cut its history only at a prompt, so this takes two
        turns = self.shell("echo long")._replace(usage=900_000), self.shell("echo on")
        return self.talk(*turns, options=["--resume", "latest"]).main[-1]


AGENTS = (Claude, Codex, OpenCode, Gemini)
