"""Qwen Code, asked one question."""

import os

from passdown.base.values import as_dict, as_list, as_text, encode
from passdown.harnesses.protocol import Headless, Request
from passdown.harnesses.providers import answer_in_events, dotenv_in, host, merged, only, settings_in
from passdown.harnesses.qwen import home

_TOOLS = """agent artifact ask_user_question create_sub_session cron_create cron_delete cron_list display_image edit
enter_plan_mode enter_worktree exec exit_plan_mode exit_worktree get_goal glob grep_search image_gen list_agents
list_directory loop_wakeup lsp monitor notebook_edit propose_goal read_file read_mcp_resource record_artifact
record_source report_findings run_shell_command save_memory send_message skill task_stop todo_write tool_call
tool_search update_goal web_fetch web_search workflow write_file zoom_image"""

_VARIABLES = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "QWEN_MODEL", "DASHSCOPE_", "BAILIAN_")


def headless(request: Request) -> Headless:
    """No switch removes every tool, so they are named. A call of one that a later version adds ends the run."""
    folders = [folder for place in request.places if (folder := os.path.join(place, ".qwen")) != home()]
    project = settings_in(folders, "settings.json")
    chosen = only(project, "modelProviders", "env", "model") | {
        "security": only(as_dict(project.get("security")), "auth")
    }
    carried = dotenv_in(request.places, (os.path.join(".qwen", ".env"), ".env"), _VARIABLES)
    settings, variables = merged(settings_in([home()], "settings.json"), chosen), {**os.environ, **carried}
    auth = as_dict(as_dict(settings.get("security")).get("auth"))
    named = request.model or as_text(as_dict(project.get("model")).get("name"))
    model = named or variables.get("OPENAI_MODEL") or as_text(as_dict(settings.get("model")).get("name"))
    listed = (as_dict(each) for group in as_dict(settings.get("modelProviders")).values() for each in as_list(group))
    address = next((each.get("baseUrl") for each in listed if each.get("id") == model), None)
    bare = [
        "--safe-mode",
        "--chat-recording=false",
        "--max-tool-calls=0",
        f"--exclude-tools={','.join(_TOOLS.split())}",
    ]
    if request.schema:  # its tool also keeps the list of tools from being empty, which providers refuse
        bare += [f"--json-schema={encode(request.schema)}", "--output-format=stream-json", "--max-session-turns=1"]
    return Headless(
        ["qwen", *bare, *[f"--model={named}"] * bool(named), f"--system-prompt={request.system}"],
        carried,
        {".qwen/settings.json": encode(chosen)},
        host(address or variables.get("OPENAI_BASE_URL") or auth.get("baseUrl")) or as_text(auth.get("selectedType")),
        model,
        bool(carried or chosen["security"] or "modelProviders" in chosen),
        answer_in_events if request.schema else str,
    )
