"""A harness from another package, as unlike the built-in ones as it can be: its own payloads, flat hook entries."""

import os

from passdown.activity.activity import Activity
from passdown.harnesses.plan import Plan, hook_entries
from passdown.harnesses.protocol import Loading, Sighting

EVENTS = {"hello": "start", "ask": "prompt", "saved": "after"}


class Toy:
    key, name, title, mcp_client = "toy", "toy-agent", "Toy", "toy-client"
    loading = Loading()

    def folder(self, payload):
        roots = payload.get("roots")
        return roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else None

    def parse(self, payload):
        if (kind := EVENTS.get(str(payload.get("on")))) is None:
            return None
        edit = {"tool": "edit", "paths": [str(payload.get("file"))]} if kind == "after" else {}
        return Activity(kind, str(payload.get("chat")), text=str(payload.get("said", "")), **edit)

    def answer(self, payload, reply):
        return {"tell": reply.context} if reply.context else {}

    def in_shell(self, environ):
        return Sighting(environ["TOY_CHAT"]) if "TOY_CHAT" in environ else None

    def in_mcp(self, meta):
        return Sighting()

    def instructions(self, root):
        return [os.path.join(root, "TOY.md")]

    def is_present(self, project):
        return os.path.isdir(os.path.expanduser("~/.toy"))

    def plan(self, target):
        path = os.path.join(target.folder(".toy", os.path.expanduser("~/.toy")), "hooks.json")
        return Plan(hook_entries(path, target.hook("toy"), dict.fromkeys(EVENTS), 10, flat=True), target.hook("toy"))

    def samples(self, folder):
        return {event: {"on": event, "chat": "doctor", "roots": [folder], "file": "a.py"} for event in EVENTS}

    def transcripts(self):
        return None

    def memories(self, project):
        return []

    def headless(self, folder, system, model):
        return None
