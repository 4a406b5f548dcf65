"""GitHub Copilot CLI."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Reply
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses import common
from passdown.harnesses.copilot.session import Recent, await_writing, stop_reason, todos
from passdown.harnesses.copilot.tools import SHELL_READERS, describe, exit_failed
from passdown.harnesses.protocol import Harness, Loading, Sighting
from passdown.harnesses.protocol import Headless as Headless
from passdown.harnesses.protocol import Transcripts as Transcripts

NAME = "copilot-cli"
_TOOLS = "Write|Edit|Bash|passdown-.*"
HOOKS: Mapping[str, str | None] = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit")),
    "PreToolUse": None,
    "PostToolUse": "|".join((_TOOLS, "sql", *SHELL_READERS)),
    "PostToolUseFailure": None,
    **dict.fromkeys(("Stop", "SubagentStop", "SessionEnd")),
}
_INVOKED = 'The user explicitly invoked the "/'


def home() -> str:
    return common.folder("COPILOT_HOME", ".copilot")


def sessions() -> str:
    return os.path.join(home(), "session-state")


def _transcript(session: str) -> str:
    return os.path.join(sessions(), os.path.basename(session), "events.jsonl")


def _completed(payload: Json) -> Json:
    """A sub-agent's start alone has no event name, and is in camel case."""
    if "hook_event_name" in payload or "agentName" not in payload:
        return payload
    return payload | {"hook_event_name": "SubagentStart", "session_id": payload.get("sessionId")}


def _typed(prompt: str) -> str:
    """A hook is given a command's whole skill. Only in Passdown's own that it acts on is that the person's word."""
    if not prompt.startswith(_INVOKED):
        return prompt
    name = prompt.removeprefix(_INVOKED).partition('"')[0]
    body = prompt.partition("<skill-context")[2].partition("\n\n")[2].rpartition("</skill-context>")[0]
    return body.strip() if name == "remember" else f"/{name}"


def _with_tool(activity: Activity, payload: Json) -> Activity | None:
    name, arguments = as_text(payload.get("tool_name")), payload.get("tool_input")
    activity = activity._replace(**describe(name, arguments))
    if activity.kind == "before":
        return activity
    if payload["hook_event_name"] == "PostToolUseFailure":  # it was refused, or could not start
        return None if activity.tool == "shell" else activity._replace(failed=True, text=as_text(payload.get("error")))
    output = as_text(as_dict(payload.get("tool_result")).get("text_result_for_llm"))
    if name in SHELL_READERS and exit_failed(output) is not None:
        command = Recent(activity.transcript, activity.agent).command_in(as_text(as_dict(arguments).get("shellId")))
        activity = activity._replace(tool="shell", command=command)
    elif activity.tool == "todo":
        activity = activity._replace(**todos(activity.transcript))
    return activity._replace(text=output, failed=exit_failed(output) if activity.tool == "shell" else False)


class Copilot(common.CommandHooks):
    key, name, title, mcp_client = "copilot", NAME, "Copilot CLI", "copilot-cli"

    parts = ("transcripts", "headless")
    hooks = HOOKS
    loading = Loading(("AGENTS.md",), imports=True)

    def home(self) -> str:
        return home()

    def parse(self, payload: Json) -> Activity | None:
        if (activity := common.envelope(payload := _completed(payload))) is None:
            return None
        if activity.agent and activity.kind in ("prompt", "stop"):
            return None  # its prompt is no person's, and SubagentStop follows
        if activity.text.startswith("<system_notification>"):
            return None
        session = as_text(payload.get("parent_agent_id")) or activity.session
        transcript = activity.transcript or _transcript(session)
        activity = activity._replace(session=session, transcript=transcript)
        if activity.kind in ("before", "after") and (activity := _with_tool(activity, payload)) is None:
            return None
        if activity.kind == "stop":
            await_writing(transcript, as_text(payload.get("timestamp")))
        recent = Recent(transcript, activity.agent)
        if activity.kind == "stop":
            activity = activity._replace(text=activity.text or recent.closing_message())
        elif activity.kind == "prompt":
            if (stop := recent.last_stop()).get("type") == "hook.start":
                await_writing(transcript, as_text(payload.get("timestamp")))
                stop = Recent(transcript).last_stop()
            reason = stop_reason(stop)
            activity = activity._replace(text=_typed(activity.text), is_typed=not (reason and reason in activity.text))
        heard = activity.kind in ("start", "prompt", "after")
        return activity._replace(model=recent.model(), compaction=recent.compaction() if heard else "")

    def answer(self, payload: Json, reply: Reply) -> Json:
        if payload.get("hook_event_name") == "PreToolUse" or reply.refusal:
            return super().answer(payload, reply)
        said = {"additionalContext": reply.context, "systemMessage": reply.notice}
        return {field: text for field, text in said.items() if text}

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        if not (session := environ.get("COPILOT_AGENT_SESSION_ID")):
            return None
        known = os.path.isdir(os.path.dirname(_transcript(session)))  # a sub-agent's shell has an id that no hook has
        version = common.version_in(environ.get("COPILOT_CLI_BINARY_VERSION"))
        return Sighting(session if known else None, version=version)

    def in_mcp(self, meta: Json) -> Sighting:
        return Sighting(os.environ.get("COPILOT_AGENT_SESSION_ID"))

    def instructions(self, root: str) -> list[str]:
        from passdown.harnesses.instructions.files import under

        names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", os.path.join(".github", "copilot-instructions.md"))
        rules = [*under(root, ".github/instructions", ".instructions.md"), *under(root, ".claude/rules", ".md")]
        return [os.path.join(home(), "copilot-instructions.md"), *(os.path.join(root, name) for name in names), *rules]

    def is_present(self, project: Project) -> bool:
        """VS Code keeps files in the same folder, and puts a `copilot` on PATH that only offers to install it."""
        from shutil import which

        program = which(self.key)
        used = any(map(os.path.exists, (sessions(), os.path.join(home(), "config.json"))))
        return used or bool(program and "copilot-chat" not in program)


if TYPE_CHECKING:
    _: Harness = Copilot()
