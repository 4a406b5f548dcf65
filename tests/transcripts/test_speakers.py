"""Only a person's words are a person's."""

import json
import sys

import pytest

from passdown.harnesses.prompts import COMMANDS
from testbed.agent_copilot import Copilot
from testbed.agent_qwen import Qwen
from testbed.agents import Claude, Codex, Gemini
from testbed.model import Turn
from tests.harnesses.test_real import hire
from tests.support.transcripts import lines_of, save

TYPED = "Start the nightly build and tell me when it is green"
NOTICE = "<task-notification>\n<status>completed</status>\n</task-notification>\nRead the output file: /tmp/b7.output"
REASON = "From now on, always run the okapi script before you stop"
SENDS_BACK = f"""import json, sys
if not json.load(sys.stdin).get("stop_hook_active"):
    print(json.dumps(dict(decision="block", reason={REASON!r})))"""


def people_in(repo):
    return [line[8:] for line in repo.run("learn", "--packet").stdout.splitlines() if line.startswith("PERSON: ")]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (NOTICE, {}),
        ("<teammate-message from='qa'>Done</teammate-message>\nAlways answer your teammates first", {}),
        ("<some-new-notice>x</some-new-notice>\nAlways read the notice before you go on", {}),
        ('{"task_id": "b71c0de", "description": "Watch the nightly build", "task_type": "local_bash"}', {}),
        ("Always check the deploy every hour", {"origin": {"kind": "some-new-kind"}}),
        ("Always check the deploy every hour", {"promptSource": "system"}),
        ("Always check the deploy every hour", {"turnOrigin": "peer"}),
        ("Always check the deploy every hour", {"rowSource": "hook"}),
        (COMMANDS["reflect"][1].format(""), {}),
        ("<passdown>Always run the linter before you commit</passdown>", {}),
    ],
)
def test_what_only_arrives_as_a_user_message(text, fields, hooked, home):
    lines = lines_of("aaaa1111", hooked.path, TYPED, ["Started."], text, ["It is green."])
    lines[2] |= fields
    queued = [
        {"type": "queue-operation", "operation": "enqueue", "content": text},
        {"type": "queue-operation", "operation": "remove"},
    ]
    save(home, "aaaa1111", [*lines, *queued * (not fields)])
    assert people_in(hooked) == [TYPED]


def test_typing_after_an_editors_context_stays(hooked, home):
    save(home, "aaaa1111", lines_of("aaaa1111", hooked.path, f"<ide_opened_file>a.py</ide_opened_file>\n{TYPED}"))
    assert people_in(hooked) == [TYPED]


def test_another_tools_runs_are_no_conversations(hooked, home):
    prompts = {
        "observer": "Hello. <observed_from_primary_session>Rename the billing module</observed_from_primary_session>",
        "titler": "You are a title maker. Always answer in one line.\n<chat_log>Rename the billing module</chat_log>",
        "person": "You are a careful reviewer, so tell me what the billing module is for",
    }
    for id, prompt in prompts.items():
        save(home, id, lines_of(id, hooked.path, prompt, ["Billing"]))
    hooked.run("init", "--harness", "claude")
    assert people_in(hooked) == [prompts["person"]] and hooked.json("past")["conversations"] == 1
    assert [summary["session"] for summary in hooked.json("reflect")["summaries"]] == ["person"]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (Claude, ".claude/settings.json"),
        (Codex, ".codex/hooks.json"),
        (Gemini, ".gemini/settings.json"),
        (Qwen, ".qwen/settings.json"),
        (Copilot, ".copilot/hooks/own.json"),
    ],
)
def test_a_stop_hooks_reason_is_not_learned_and_the_agent_is_not_asked_to_record_it(kind, settings, repo, home):
    agent, hook = hire(kind, repo), {"type": "command", "command": f"{sys.executable} {home}/stop.py"}
    (home / "stop.py").write_text(SENDS_BACK)
    hooks = {"AfterAgent" if kind is Gemini else "Stop": [hook if kind is Copilot else {"hooks": [hook]}]}
    (home / settings).parent.mkdir(parents=True)
    (home / settings).write_text(json.dumps({"hooks": hooks} | ({"version": 1} if kind is Copilot else {})))
    repo.run("init", "--harness", agent.key)
    model = agent.talk(Turn("First."), Turn("Second."), prompt=TYPED)
    assert REASON in model.main[-1] and "standing rule" not in model.main[-1]
    assert people_in(repo) == [TYPED]
