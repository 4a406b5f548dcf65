"""What the readers of Claude Code, Codex and Gemini CLI make of real files, of wrapped words and of odd layouts."""

import json

import pytest

from passdown.harnesses import transcript
from passdown.harnesses.claude.memories import folder_name
from passdown.harnesses.codex.scripts import calls_in
from passdown.harnesses.transcript import Source, typed
from passdown.transcripts import discovery
from testbed.agents import Claude, Codex
from testbed.model import Turn
from testbed.project import Repo
from tests.conftest import need
from tests.support import rollouts
from tests.support.rollouts import call, event, gemini_chat, gemini_turn, item, rollout, uid, user, write
from tests.support.transcripts import EDIT, lines_of, save

LETTERS = {"prompt": "U", "stop": "A", "after": "t", "compacted": "C", "interrupt": "I"}
RECORDED = {
    "codex/fork-conversation-6": "UAUAUA",
    "codex/checkpoint-rewind-18": "UAUAUA",
    "codex/interrupted-turn-31": "UIUA",
    "codex/token-accounting-43": "UAUAUA",
    "codex/tool-gate-permission-prompt-27": "UAxAt",
    "codex/self-correction-iteration-36": "UxtA",
    "codex/shell-escape-command-23": "UA",
    "gemini-cli/context-compaction-9": "UACUA",
    "gemini-cli/shell-escape-command-14": "UAUA",
    "gemini-cli/token-accounting-35": "UAUAUA",
    "gemini-cli/user-esc-interrupt-18": "UIUA",
    "gemini-cli/user-esc-interrupt-19": "UIUA",
}


def read(key, path):
    return discovery.read(Source("id", key, str(path), "", "", ""))


def shape(found):
    return "".join("x" if step.activity.failed else LETTERS[step.activity.kind] for step in found.steps)


def prompts(found):
    return [step.activity.text for step in found.steps if step.activity.kind == "prompt"]


def test_recordings_read_as_their_names_say(unpacked):
    folder = unpacked("recordings")
    found = {
        f"{name}/{path.stem}": read(key, path)
        for key, name in (("codex", "codex"), ("gemini", "gemini-cli"))
        for path in (folder / name).glob("*.jsonl")
    }
    assert {name: shape(found[name]) for name in RECORDED} == RECORDED
    assert not {why for each in found.values() for why in each.skipped} - {"replayed line"}
    assert all(prompts(each) and "</" not in "".join(prompts(each)[:1]) for each in found.values())
    assert found["gemini-cli/session-resume-4"].steps[1].activity.text == "ok"


@pytest.mark.parametrize(
    "text",
    [
        "# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request for Codex:\nUse pnpm",
        "<environment_context>x</environment_context>\n# Context from my IDE setup:\n\n## My request:\nUse pnpm",
        "<ide_selection>x</ide_selection>Use pnpm<ide_opened_file>y</ide_opened_file>",
        "Use <system-reminder>x</system-reminder>pnpm",
        "<additional_data>x</additional_data>\n<user_query>\nUse pnpm\n</user_query>",
    ],
)
def test_words_are_found_inside_their_wrappers(text):
    assert typed(text) == "Use pnpm"


def test_a_persons_own_tags_and_headings_stay():
    for text in ("<date-picker> does not open", "# Plan\n## My requests are slow", "Why is <command-name> logged?"):
        assert typed(text) == text


def test_a_turn_is_found_however_it_is_recorded(home, repo):
    handed = "<system-reminder>\nThe user sent a new message while you were working:\nThree\n\nIMPORTANT: After it"
    lines = lines_of("c", repo.path, "API Error on login: why?", "[Request interrupted by user]\nTwo", handed)
    found = read("claude", save(home, "c", lines))
    assert (shape(found), prompts(found)) == ("UIUU", ["API Error on login: why?", "Two", "Three"])

    answers = json.dumps({"answers": {"q": {"answers": ["Postgres"]}}})
    lines = [
        user("# AGENTS.md instructions for /p", "<image name=[Image #1]>", "</image>", "One"),
        event(type="user_message", message="One"),
        event(type="user_message", message="Two"),
        user("Two"),
        *call("a", "request_user_input", answers, questions=[{"id": "q", "question": "Which?"}]),
        event(type="user_message", message="Three"),
        *call("b", "exec_command", "exec command rejected by user", cmd="rm x"),
        event(type="turn_aborted", reason="replaced"),
        *call("c", "exec_command", "Process running with session ID 7\nOutput:\n", cmd="pytest"),
        *call("d", "write_stdin", "Process exited with code 1\nOutput:\n1 failed", session_id=7),
    ]
    found = read("codex", rollout(home, repo, 0, *lines))
    assert (shape(found), prompts(found)) == ("UUtUxxt", ["One", "Two", "Three"])
    assert found.steps[2].answer.replies == [("Which?", "Postgres")] and found.steps[4].never_ran

    said = (
        'Here is the user\'s editor context as a JSON object.\n```json\n{"activeFile": "a"}\n```',
        "One @a.py\n--- Content from referenced files ---\nNever do that\n--- End of content ---",
        "User steering update:\n<user_input>\nTwo\n</user_input>\nInternal instruction: plan again",
    )
    chat = gemini_chat(home, repo, 0, *(gemini_turn(n, text)[0] for n, text in enumerate(said)))
    assert prompts(read("gemini", chat)) == ["One @a.py", "Two"]


def test_every_file_is_read_or_listed(memory, repo, home):
    rollout(home, repo, 0, user("Nested"), folder="a/b/c/d/e")
    rollout(home, repo, 1, user("Assess"), source={"subagent": {"other": "guardian"}}, parent_thread_id=uid(0))
    rollout(home, repo, 2, user("Review"), source={"subagent": "review"})
    whole = rollout(home, repo, 3, user("Cut short"), *(user(str(n**9)) for n in range(2000)))
    whole.with_suffix(".jsonl.zst").write_bytes(rollouts.compress(whole.read_bytes())[:-40])
    whole.rename(whole.with_suffix(".jsonl.xz"))
    write(home / ".codex/sessions/threads/newer.jsonl", [{"thread": {"v": 9}}])
    save(home, "late", [*[{"type": "summary"}] * 100, *lines_of("late", repo.path, "Late")])
    save(home, "empty", [{"type": "summary"}])
    for name in ("late/subagents/workflows/w/agent-a", "gone/subagents/agent-b", "late/subagents/agent-acompact-1"):
        save(home, name, lines_of(name, repo.path, "Look", EDIT))
    write(home / ".claude/projects/p/memory/MEMORY.md", ["a fact"])
    chats = gemini_chat(home, repo, 4, *gemini_turn(4, "Chat")).parent
    for name in (f"{uid(4)}/child", "child/grandchild"):
        write(chats / f"{name}.jsonl", [{"sessionId": name}, *gemini_turn(5, "Look")])
    write(chats / "chats.db", ["SQLite"])
    memory.reflection.cache.save({"session": uid(2), "project": str(repo.path), "version": "2:old"})
    report = memory.reflection.report()
    assert {s["goal"]: len(s["subagents"]) for s in report.summaries} == {
        "Nested": 0,
        "Cut short": 0,
        "Late": 1,
        "Chat": 2,
    }
    assert {path.rpartition("/")[2]: why for path, why in report.unread.items()} == {
        f"rollout-{uid(1)}.jsonl": transcript.OWN_WORK,
        f"rollout-{uid(2)}.jsonl": transcript.OWN_WORK,
        "agent-acompact-1.jsonl": transcript.OWN_WORK,
        f"rollout-{uid(3)}.jsonl.xz": "a file compressed as .xz",
        "newer.jsonl": transcript.UNKNOWN,
        "chats.db": transcript.UNKNOWN,
        "empty.jsonl": transcript.EMPTY,
        "agent-b.jsonl": transcript.ORPHAN,
    }
    assert report.skipped["unreadable file (compressed, and cut or damaged)"] == 1
    assert f"{transcript.OWN_WORK} (3)" in report.text and len(memory.notices) == 3


def test_a_scripts_calls_are_read_from_its_text(home, repo):
    script = """// tools.no()
    const cmd = `pytest -k 'a'`, note = "tools.no()";
    await Promise.all([tools.exec_command({cmd, env: f({a: [1]}), "workdir": 'it\\'s',}), tools.x(y)]);
    await tools.update_plan({plan: [{step: "One", status: "pending"}]})"""
    assert calls_in(script) == [
        ("exec_command", {"cmd": "pytest -k 'a'", "env": None, "workdir": "it's"}),
        ("x", {"input": None}),
        ("update_plan", {"plan": [{"step": "One", "status": "pending"}]}),
    ]
    lines = [  # a rollout that has no events, and a script that outlasts its call
        item(type="custom_tool_call", name="exec", call_id="a", input=script),
        item(type="custom_tool_call_output", call_id="a", output="Script running with cell ID 3\n"),
        *call("b", "wait", 'Script completed\nOutput:\n{"exit_code":1}', cell_id="3"),
    ]
    found = read("codex", rollout(home, repo, 0, *lines))
    assert [step.name for step in found.steps] == ["wait", "exec_command", "x", "update_plan"]
    assert shape(found) == "txtt"


def test_the_real_codexs_scripts_and_fork(memory, repo):
    need(Codex.program(), "Codex")
    codex, patch = Codex(repo), json.dumps("*** Begin Patch\n*** Update File: no.txt\n@@\n-a\n+b\n*** End Patch")
    scripts = (
        f"await tools.exec_command({{cmd: 'echo a'}}); await tools.apply_patch({patch}); await tools.view_image({{}})",
        "if (false) await tools.exec_command({cmd: 'never'});"
        "for (const n of [1, 2]) await tools.exec_command({cmd: 'ls'})",
        "oops(); await tools.exec_command({cmd: 'never'})",
    )
    codex.talk(codex.todo("One"), *(Turn(tool="exec", arguments=script) for script in scripts), prompt="First")
    (source,) = discovery.survey(print).sources
    found = discovery.read(source)
    names = ["update_plan", "exec_command", "apply_patch", "exec_command", "exec_command", "exec"]
    assert [step.name for step in found.steps[1:-1]] == names and shape(found) == "UttxttxA"
    assert found.steps[3].activity.paths == ["no.txt"]
    codex.talk(codex.shell("echo b"), prompt="Second", options=["fork", source.id])
    report = memory.reflection.report()
    assert [(s["goal"], s["tool_calls"]) for s in report.summaries] == [("Second", 1), ("First", 6)]
    assert not report.skipped


def test_the_real_claude_codes_fork_in_a_folder_with_a_long_name(home, tmp_path):
    need(Claude.program(), "Claude Code")
    claude = Claude(repo := Repo(tmp_path / ("é😀" + "x" * 120) / ("y" * 100)))
    claude.talk(claude.shell("echo a"), prompt="First")
    claude.talk(claude.shell("echo b"), prompt="Second", options=["--continue", "--fork-session"])
    claude.talk(prompt="Third", options=["--resume", discovery.survey(print).sources[1].id])
    assert [path.name for path in (home / ".claude/projects").iterdir()] == [folder_name(str(repo.path))]
    assert [prompts(discovery.read(source)) for source in discovery.survey(print).sources] == [
        ["First", "Third"],
        ["Second"],
    ]
