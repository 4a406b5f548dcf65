"""Projects with a past, made from the public data: repositories of real messages, and conversations among them."""

import json
import lzma
import re
import subprocess
import uuid

from passdown.base.clock import stamp
from testbed.project import Repo


def rows(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def _blob(text):
    return b"data %d\n%s\n" % (len(text.encode()), text.encode())


def repository(path, commits):
    """Each file holds a stub for each function that its commits name. Returns the repository, and new ids by old."""
    path.mkdir(parents=True)
    (repo := Repo(path, create=False)).git("init", "-q", "-b", "main")
    pipes, edits, ids = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}, {}, {}
    with subprocess.Popen(["git", "-C", path, "fast-import", "--quiet"], **pipes) as git:
        for number, commit in enumerate(commits, 1):
            message = re.sub(
                r"\b[0-9a-f]{7,40}\b", lambda old: ids.get(old[0][:7], old[0])[: len(old[0])], commit["message"]
            )
            head = f"commit refs/heads/main\nmark :{number}\ncommitter dev <dev@example.com> {commit['at']} +0000\n"
            git.stdin.write(head.encode() + _blob(message))
            for name, functions in commit["files"].items():
                if functions is None:
                    edits.pop(name, None)
                    git.stdin.write(f"D {name}\n".encode())
                    continue
                (own := edits.setdefault(name, {"": 0})).update(dict.fromkeys(functions or [""], number))
                stubs = (
                    f"def {each}(value):\n    return value + {n}\n" if each else f"# {n}\n" for each, n in own.items()
                )
                git.stdin.write(f"M 100644 inline {name}\n".encode() + _blob("\n\n".join(stubs)))
            git.stdin.write(f"\nget-mark :{number}\n".encode())
            git.stdin.flush()
            ids[commit["id"][:7]] = git.stdout.readline().decode().strip()
    repo.git("reset", "-q", "--hard")
    return repo, {commit["id"]: ids[commit["id"][:7]] for commit in commits}


def conversation(home, project, turns, at, session=None):
    """A Claude Code transcript of turns that have a `role` and a `text`. Returns its id."""
    session = session or str(uuid.uuid4())
    lines = (
        {
            "type": turn["role"],
            "uuid": f"{session}-{n}",
            "sessionId": session,
            "cwd": str(project),
            "gitBranch": "main",
            "timestamp": stamp(at + 60 * n),
            "message": {"content": [{"type": "text", "text": turn["text"]}]},
        }
        for n, turn in enumerate(turns)
    )
    (path := home / ".claude" / "projects" / "p" / f"{session}.jsonl").parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return session
