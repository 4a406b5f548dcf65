"""Qwen Code. Its hooks have Claude Code's events, and its tools Gemini's names."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, ToolUse
from passdown.activity.prompt import to_remember
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses import common
from passdown.harnesses.protocol import Harness, Loading, Sighting
from passdown.harnesses.protocol import Headless as Headless
from passdown.harnesses.protocol import Transcripts as Transcripts

NAME = "qwen-code"
_TOOLS = "edit|write_file|notebook_edit|run_shell_command|mcp__passdown__.*"
HOOKS: Mapping[str, str | None] = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit")),
    "PreToolUse": None,
    "PostToolUse": f"^(read_file|{_TOOLS}|todo_write)$",
    "PostToolUseFailure": None,
    **dict.fromkeys(("PostCompact", "Stop", "SubagentStop", "SessionEnd")),
}

if TYPE_CHECKING:
    from passdown.memory.note import Note


def home() -> str:
    return os.path.abspath(os.path.expanduser(common.folder("QWEN_HOME", ".qwen")))


def projects() -> str:
    return os.path.join(os.path.expanduser(os.environ.get("QWEN_RUNTIME_DIR") or home()), "projects")


@common.named
def describe(name: str, arguments: Json) -> ToolUse:
    if name in ("read_file", "write_file", "edit", "replace", "notebook_edit"):
        path = arguments.get("file_path") or arguments.get("absolute_path") or arguments.get("notebook_path")
        return common.on_file("read" if name == "read_file" else "edit", path, arguments)
    if name == "run_shell_command":
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    if name in ("grep_search", "search_file_content", "glob"):
        return {"tool": "search", "command": as_text(arguments.get("pattern"))}
    if name == "todo_write":
        return common.todo_list(arguments.get("todos"), "content")
    return common.own_call(name, arguments) if name.startswith("mcp__passdown__") else {}


def shell_result(report: str) -> tuple[str, bool]:
    """What a command printed, out of the form that Qwen Code reports it in, and whether its exit code is a failure."""
    body, found, ending = report.rpartition("\nExit Code: ")
    if not (found and report.startswith("Command: ")):
        return report, False
    printed = body.partition("\nDirectory: ")[2].partition("\nOutput: ")[2].removesuffix("\nError: (none)")
    return "" if printed == "(empty)" else printed, not ending.startswith("0")


def _typed(payload: Json) -> str:
    """`submitted_prompt` lacks what a command or a long paste stands for; `prompt` has reminders and whole files."""
    submitted = as_text(payload.get("submitted_prompt"))
    if submitted and not submitted.startswith("/") and "[Pasted " not in submitted:
        return submitted
    head, *added = as_text(payload.get("prompt")).split("<system-reminder>")
    text = head + "".join(part.partition("</system-reminder>")[2] for part in added)
    return text.partition("--- Content from referenced files ---")[0].strip()


class Qwen(common.CommandHooks):
    key, name, title, mcp_client = "qwen", NAME, "Qwen Code", "qwen-cli-mcp-client-passdown"

    parts = ("transcripts", "memories", "headless")
    hooks = HOOKS
    loading = Loading(("QWEN.md", "AGENTS.md"), imports=True, bare_agents=())

    def home(self) -> str:
        return home()

    def parse(self, payload: Json) -> Activity | None:
        if (activity := common.envelope(payload)) is None:
            return None
        if activity.kind == "prompt":  # it fires again, empty, after every tool
            text = _typed(payload)  # a stop hook's reason comes with no `submitted_prompt`, but so does some typing
            is_typed = "submitted_prompt" in payload or "prompt_id" not in payload or to_remember(text) is not None
            return activity._replace(text=text, is_typed=is_typed) if text else None
        if activity.source == "resume":  # the brief is in the system prompt, which is not kept
            return activity._replace(source="startup")
        if activity.kind not in ("before", "after"):
            return activity
        arguments = as_dict(payload.get("tool_input"))
        activity = activity._replace(**describe(as_text(payload.get("tool_name")), arguments), speaks_late=True)
        if activity.kind == "before":
            return activity
        if activity.agent:
            from passdown.harnesses.qwen.subagents import starts_unbriefed

            if starts_unbriefed(activity, as_text(payload.get("cwd")), home()):
                activity = activity._replace(compaction="unbriefed")  # a brief follows the first sight of any value
        elif activity.tool == "read":  # nothing refuses a read, so one hook serves for both of its moments
            return activity._replace(kind="before", speaks_late=False)
        report = as_text(payload.get("error")) or as_text(as_dict(payload.get("tool_response")).get("llmContent"))
        output, failed = shell_result(report) if activity.tool == "shell" else (as_text(payload.get("error")), False)
        unfinished = arguments.get("is_background") or payload.get("is_interrupt")
        failed = failed or payload["hook_event_name"] == "PostToolUseFailure"
        return activity._replace(text=output, failed=None if unfinished else failed)

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        if not (environ.get("QWEN_CODE") or environ.get("QWEN_CODE_SESSION_ID")):
            return None
        session, agent = environ.get("QWEN_CODE_SESSION_ID"), environ.get("QWEN_CODE_AGENT_ID")
        return Sighting(
            agent or session,
            session if agent else None,
            model=environ.get("QWEN_CODE_MODEL") or None,
            version=common.version_in(environ.get("QWEN_CODE_STARTUP_VERSION")),
        )

    def instructions(self, root: str) -> list[str]:
        shared = [os.path.join(folder, name) for folder in (home(), root) for name in ("QWEN.md", "AGENTS.md")]
        return [*shared, os.path.join(root, ".qwen", "QWEN.local.md")]

    def samples(self, folder: str) -> Mapping[str, Json]:
        usual = super().samples(folder)
        return {**usual, "UserPromptSubmit": usual["UserPromptSubmit"] | {"prompt": "Carry on"}}

    def memories(self, project: Project) -> Sequence["Note"]:
        return super().memories(project) if os.path.isdir(projects()) else ()


if TYPE_CHECKING:
    _: Harness = Qwen()
