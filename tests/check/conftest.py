import json
import re
from itertools import count

import pytest

from testbed.model import Turn


class Agent:
    """Sends Claude Code's payloads, and really does what it is not held back from."""

    def __init__(self, repo, session="one"):
        self.repo, self.session, self._ids = repo, session, count()

    def hook(self, event, **fields):
        answer = self.repo.hook(event, self.session, **fields)
        specific = answer.get("hookSpecificOutput", {})
        self.notice = answer.get("systemMessage", "")
        return specific.get("permissionDecisionReason") or specific.get("additionalContext") or answer.get("reason", "")

    def ask(self, prompt="Carry on"):
        return self.hook("UserPromptSubmit", prompt=prompt)

    def call(self, name, given, does=lambda: None, output="", fails=False, **more):
        fields = {"tool_name": name, "tool_input": given, "tool_use_id": f"call{next(self._ids)}", **more}
        if "held this call back" in (told := self.hook("PreToolUse", **fields)):
            return told
        does()
        if fails:
            return told + self.hook("PostToolUseFailure", error=output, **fields)
        return told + self.hook("PostToolUse", tool_response={"stdout": output}, **fields)

    def run(self, command, **how):
        return self.call("Bash", {"command": command}, **how)

    def write(self, name, text, **more):
        given = {"file_path": str(self.repo.path / name), "content": text}
        return self.call("Write", given, lambda: self.repo.write(name, text), **more)

    def edit(self, name, old, new):
        path = self.repo.path / name
        given = {"file_path": str(path), "old_string": old, "new_string": new}
        return self.call("Edit", given, lambda: path.write_text(path.read_text().replace(old, new)))

    def stop(self, closing="Done.", **fields):
        return self.hook("Stop", last_assistant_message=closing, **fields)


@pytest.fixture
def agent(hooked):
    made = Agent(hooked)
    yield made
    assert not (hooked.store / "faults.log").exists(), (hooked.store / "faults.log").read_text()


def rule(repo, text, *options):
    return repo.json("note", "constraint", text, *options)["id"]


def outcomes(repo):
    from passdown.memory.notes.account import rules_file

    with repo.open() as memory, rules_file(memory.project) as file:
        return [(each.moment, each.outcome) for each in file.firings()]


def consent(home, text="auto_check = true\n"):
    (path := home / ".config" / "passdown" / "config.toml").parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def finding(quote, text="Use the helper that is there."):
    """A judge that blames the packet's first rule."""

    def answer(packet):
        found = {"rule": re.search(r"(?m)^\[(\w{8})\]", packet)[1], "quote": quote, "text": text}
        return Turn(json.dumps({"findings": [found]}))

    return answer
