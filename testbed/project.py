"""A throwaway git repository, driven as a user would drive it."""

import json
import os
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from passdown import Passdown
from passdown.base.project import Project
from testbed.places import PASSDOWN

GIT_USER = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def git(folder, *arguments, feed=None):
    done = subprocess.run(
        ["git", "-C", folder, *map(str, arguments)],
        capture_output=True,
        text=True,
        input=feed,
        env=os.environ | GIT_USER,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def at_work_in(folder, command=""):
    """The ids of the background processes that hooks started in that folder or below it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            words = os.fsdecode((process / "cmdline").read_bytes()).split("\0")
            place, *rest = words[5:] if words[2:5] == ["-m", "passdown", "-C"] else ["-"]
            found += [process.name] * (Path(place).is_relative_to(folder) and " ".join(rest).startswith(command))
    return found


def running_in(folder):
    """The ids of all processes whose working folder is that one, or below it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [process.name] * (process / "cwd").readlink().is_relative_to(folder)
    return found


class Repo:
    forked = None  # the module of that name, where speed matters and is not what is measured

    def __init__(self, path, create=True):
        self.path = Path(path)
        if create:
            self.path.mkdir(parents=True)
            self.git("init", "-q", "-b", "main")
            self.git("commit", "-q", "--allow-empty", "-m", f"Start {self.path}")

    @property
    def store(self):
        return self.path / ".git" / "passdown"

    def git(self, *arguments, feed=None):
        return git(self.path, *arguments, feed=feed)

    def open(self):
        return Passdown.open(self.path)

    def workspace(self):
        """What lies behind the API, for tests of the layers below it."""
        from passdown.api.opening import open_workspace  # the release, which also runs this file, has neither
        from passdown.live.calls import Calls

        return closing(open_workspace(Project(self.path), Calls(), wait=60))

    def write(self, name, text):
        (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def settings(self, text):
        self.write(".passdown/config.toml", text)

    def start(self, *arguments, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [PASSDOWN, *map(str, arguments)], cwd=self.path, text=True, env=os.environ | (env or {}), **pipes
        )

    def run(self, *arguments, status=0, feed="", env=None):
        if self.forked and self.forked.is_possible(environment := os.environ | (env or {})):
            ended, out, err = self.forked.run([*map(str, arguments)], self.path, environment, feed, 120)
        else:
            out, err = (process := self.start(*arguments, env=env)).communicate(feed, timeout=120)
            ended = process.returncode
        assert ended == status and "Traceback" not in err, f"{ended}: {out}{err}"
        return subprocess.CompletedProcess(arguments, status, out, err)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def refused(self, *arguments, **options):
        return self.run(*arguments, status=1, **options).stderr

    def hook(self, event, session="one", harness="claude", env=None, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.path), **fields}
        return json.loads(self.run("hook", harness, feed=json.dumps(payload), env=env).stdout or "{}")

    def told(self, event="SessionStart", session="one", **fields):
        """What the model is told by a hook."""
        fields = {"source": "startup", **fields} if event == "SessionStart" else fields
        return self.hook(event, session, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def tool(self, name, session="one", event="PostToolUse", **arguments):
        return self.told(event, session, tool_name=name, tool_input=arguments)

    def remember(self, text, **options):
        """What the person is told."""
        return self.hook("UserPromptSubmit", prompt=f"remember: {text}", **options).get("systemMessage", "")

    def refuses_edit(self, path, **fields):
        answer = self.hook("PreToolUse", tool_name="Edit", tool_input={"file_path": str(self.path / path)}, **fields)
        return answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"

    def texts(self, **options):
        return sorted(note["text"] for note in self.json("notes", **options))

    def indexers(self, command="past --background"):
        """The background processes that are indexing this project's past, or running that command."""
        return at_work_in(self.path, command)

    def holds(self, text, folder=None):
        """The files of the store that hold the text."""
        found = []
        for file in (folder or self.store).rglob("*"):
            with suppress(FileNotFoundError):  # a process in the background has closed its database
                found += [file.name] * (file.is_file() and text.encode() in file.read_bytes())
        return found

    def delete(self, pattern):
        """These files of the store, once no process in the background has them open."""
        eventually(lambda: not at_work_in(self.path))
        for file in self.store.glob(pattern):
            file.unlink()
