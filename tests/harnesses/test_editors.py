"""Cursor and Copilot in VS Code, which cannot be run here: payloads in the shapes that they document."""

import json
from itertools import count

import pytest

from passdown.base.project import Project
from passdown.harnesses import registry

SERIAL = count()


@pytest.fixture
def noted(repo):
    repo.settings("refuse_excluded = true\n")
    repo.run("note", "exclusion", "Legacy code is frozen", "--file", "legacy/")
    with repo.open() as memory:
        memory.notes.add("failure", "Clock skew rejects fresh logins", files=["auth.py"])
    return repo


def send(repo, keys, payload):
    """To the hooks of all those settings at once. Returns the only answer."""
    hooks = [repo.start("hook", key) for key in keys]
    for hook in hooks:
        hook.stdin.write(json.dumps(payload))
        hook.stdin.flush()
    answers = [json.loads(out) for hook in hooks if (out := hook.communicate(timeout=60)[0])]
    assert len(answers) <= 1
    return answers[0] if answers else {}


def test_cursor_is_served_once_and_as_itself(noted, tmp_path):
    def hook(event, keys=("cursor",), **fields):
        usual = {"conversation_id": "c", "generation_id": str(next(SERIAL)), "cursor_version": "3.1.0", "cwd": ""}
        roots = [str(tmp_path), str(noted.path)]
        return send(noted, keys, {"hook_event_name": event, **usual, "workspace_roots": roots, **fields})

    def tool(name, **arguments):
        return {"tool_name": name, "tool_input": arguments, "tool_use_id": str(next(SERIAL))}

    assert "Legacy code" in hook("sessionStart", ("claude", "cursor"))["additional_context"]
    assert hook("beforeSubmitPrompt", ("cursor", "claude"), prompt="remember: Deploy on Tuesdays")["continue"]
    refusal = hook("preToolUse", ("claude",), **tool("Write", file_path=f"{noted.path}/legacy/a.py"))
    assert refusal["permission"] == "deny" and "excluded scope" in refusal["agent_message"]
    edit = tool("Write", file_path=f"{noted.path}/auth.py")
    assert hook("preToolUse", **edit) == {} and "Clock skew" in hook("postToolUse", **edit)["additional_context"]
    assert hook("preCompact") == {}
    failed = hook("postToolUse", **tool("Shell", command="pytest"), tool_output='{"exitCode":1,"stdout":""}')
    assert "Legacy code" in failed["additional_context"]
    assert hook("postToolUse", **tool("Read", file_path="other.py")) == {}
    hook("postToolUseFailure", **tool("Shell", command="npm test"), failure_type="permission_denied")
    hook("afterAgentResponse", text="Logins still fail.")
    told = noted.told(session="next")
    assert all(words in told for words in ("cursor", "auth.py", '"pytest" FAILED', "Logins still fail."))
    assert "npm test" not in told and noted.texts().count("Deploy on Tuesdays") == 1
    shell = {"CURSOR_AGENT": "1", "CURSOR_CONVERSATION_ID": "c"}
    assert noted.json("note", "fact", "From its shell", env=shell)["harness"] == "cursor"


def test_vs_code_is_served_once_and_not_as_copilot_cli(noted):
    def hook(event, keys=("vscode",), **fields):
        usual = {"timestamp": f"2026-03-01T10:00:00.{next(SERIAL):03}Z", "cwd": str(noted.path), "session_id": "v"}
        return send(noted, keys, {"hook_event_name": event, **usual, **fields}).get("hookSpecificOutput", {})

    def tool(name, **arguments):
        return {"tool_name": name, "tool_input": arguments, "tool_use_id": str(next(SERIAL))}

    assert "Legacy code" in hook("SessionStart", ("copilot", "claude", "vscode"), source="new")["additionalContext"]
    assert "Your role: tester" in hook("SubagentStart", agent_id="s", agent_type="tester")["additionalContext"]
    assert (
        "Clock skew" in hook("PreToolUse", ("copilot",), **tool("read_file", filePath="auth.py"))["additionalContext"]
    )
    both = tool("multi_replace_string_in_file", replacements=[{"filePath": "a.py"}, {"filePath": "legacy/b.py"}])
    assert hook("PreToolUse", ("claude",), **both)["permissionDecision"] == "deny"
    assert hook("PreCompact") == {}
    assert "Legacy code" in hook("PostToolUse", **tool("create_file", filePath="lexer.py"))["additionalContext"]
    hook("PostToolUse", **tool("manage_todo_list", todoList=[{"title": "Handle quotes", "status": "not-started"}]))
    check = tool("run_in_terminal", command="pytest")
    hook("PostToolUse", ("copilot",), **check, tool_response="E\n\nCommand exited with code 1")
    told = noted.told(session="next")
    assert all(words in told for words in ("vscode-copilot", "lexer.py", '"pytest" FAILED', "Handle quotes"))
    unsaid = {"hook_event_name": "PostToolUse", **check, "tool_response": "E"}
    assert registry.get("vscode").parse(unsaid).failed is None


def test_one_editor_is_no_sign_of_another_harness(repo, home, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    (home / ".copilot/hooks").mkdir(parents=True)
    (storage := home / ".vscode-server/data/User/globalStorage").mkdir(parents=True)
    three = [registry.get(key) for key in ("copilot", "cursor", "vscode")]
    assert [harness.key for harness in three if harness.is_present(Project(repo.path))] == []
    (storage / "github.copilot-chat").mkdir()
    assert [harness.key for harness in three if harness.is_present(Project(repo.path))] == ["vscode"]


def test_cursors_version_stays_for_other_hooks(repo, home):
    (path := home / ".cursor/hooks.json").parent.mkdir()
    path.write_text(before := '{\n  "version": 1,\n  "hooks": {}\n}\n')
    assert "cursor" in repo.json("init", "--harness", "cursor")["harnesses"]
    repo.run("uninstall")
    assert path.read_text() == before
    path.unlink()
    repo.run("init", "--harness", "cursor")
    (settings := json.loads(path.read_text()))["hooks"]["stop"].append({"command": "say done"})
    path.write_text(json.dumps(settings))
    repo.run("uninstall")
    assert json.loads(path.read_text()) == {"hooks": {"stop": [{"command": "say done"}]}, "version": 1}
