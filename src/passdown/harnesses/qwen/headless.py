"""Qwen Code, asked one question."""

from passdown.harnesses.protocol import Headless

_TOOLS = """agent artifact ask_user_question create_sub_session cron_create cron_delete cron_list display_image edit
enter_plan_mode enter_worktree exec exit_plan_mode exit_worktree get_goal glob grep_search image_gen list_agents
list_directory loop_wakeup lsp monitor notebook_edit propose_goal read_file read_mcp_resource record_artifact
record_source report_findings run_shell_command save_memory send_message skill task_stop todo_write tool_call
tool_search update_goal web_fetch web_search workflow write_file zoom_image"""


def headless(folder: str, system: str, model: str | None) -> Headless:
    """No switch removes every tool, so they are named. A call of one that a later version adds ends the run."""
    bare = ["--safe-mode", "--chat-recording=false", "--max-tool-calls=0"]
    chosen = [f"--model={model}"] if model else []
    return Headless(
        ["qwen", *bare, f"--exclude-tools={','.join(_TOOLS.split())}", *chosen, f"--system-prompt={system}"]
    )
