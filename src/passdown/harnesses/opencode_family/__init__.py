"""What OpenCode and its forks share. Their plugin, passdown.js, sends payloads in the shape of command hooks."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Reply
from passdown.activity.activity import ToolUse as ToolUse
from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses import common
from passdown.harnesses.opencode_family.tools import describe
from passdown.harnesses.protocol import Headless, Loading, Request, Sighting, Transcripts

if TYPE_CHECKING:
    from passdown.harnesses.plan import Plan, Target

HOOKS: Mapping[str, str | None] = dict.fromkeys(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
)


class Family(common.CommandHooks):
    """`key` also names its program, its folders and, in capitals, its variables."""

    name: str
    hooks = HOOKS
    loading = Loading(("AGENTS.md",), on_demand=True, bare_agents=())

    def home(self) -> str:
        return os.path.join(common.folder("XDG_CONFIG_HOME", ".config"), self.key)

    def data(self) -> str:
        return os.path.join(common.folder("XDG_DATA_HOME", ".local", "share"), self.key)

    def parse(self, payload: Json) -> Activity | None:
        activity = common.from_plugin(payload)
        if activity is None or activity.kind not in ("before", "after"):
            return activity
        response = as_dict(payload.get("tool_response"))
        described = describe(as_text(payload.get("tool_name")), as_dict(payload.get("tool_input")))
        return activity._replace(**described, text=as_text(response.get("output")), failed=bool(response.get("exit")))

    def answer(self, payload: Json, reply: Reply) -> Json:
        """`on` tells the plugin that Passdown is at work here; silence tells it to drop its brief."""
        output, event = common.for_plugin(super().answer(payload, reply), reply), payload["hook_event_name"]
        return output | ({"on": True} if event in ("Load", "UserPromptSubmit") else {})

    def sighting(self, environ: Mapping[str, str]) -> Sighting:
        """The plugin names the conversation in the shell's environment."""
        return Sighting(environ.get(f"PASSDOWN_{self.key.upper()}_SESSION"))

    def instructions(self, root: str) -> list[str]:
        agents = os.path.join(root, "AGENTS.md")
        return [
            os.path.join(self.home(), "AGENTS.md"),
            agents if os.path.exists(agents) else os.path.join(root, "CLAUDE.md"),
        ]

    def plan(self, target: "Target") -> "Plan":
        from passdown.harnesses.opencode_family.setup import plan

        return plan(target, self.key, self.home())

    def transcripts(self) -> Transcripts:
        from passdown.harnesses.opencode_family.transcripts import DataFolder

        return DataFolder(self.key, self.name, self.data())

    def headless(self, folder: str, system: str, model: str | None) -> Headless:
        return self.run_for(Request(folder, system, model))

    def run_for(self, request: Request) -> Headless:
        from passdown.harnesses.opencode_family.headless import headless

        return headless(self.key, self.home(), request)
