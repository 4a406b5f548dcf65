"""python -m tests.release.record: makes the fixtures of the release from its wheel."""

import json
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import apsw

from tests.release import surface
from tests.release.released import FILES, HOME, PROGRAM, PROJECT, SURFACE, unpack
from tests.support.places import PASSDOWN
from tests.support.project import Repo
from tests.support.transcripts import linting

HARNESSES = [f"--harness={key}" for key in ("claude", "codex", "gemini", "opencode")]


def _database(source, target, repo):
    """One file, with the throwaway project's path replaced."""
    target.unlink(missing_ok=True)
    with closing(apsw.Connection(str(source))) as db:
        if source.name == "trail.db":
            db.execute("UPDATE conversations SET state = replace(state, ?, ?)", (str(repo.path), PROJECT))
            db.execute("UPDATE edits SET path = replace(path, ?, ?)", (str(repo.path), PROJECT))
        db.execute("VACUUM INTO ?", (str(target),))


def _placeless(text, repo):
    return text.replace(str(repo.path), PROJECT).replace(str(Path.home()), HOME).replace(PASSDOWN, PROGRAM)


def set_up(repo):
    repo.run("init", *HARNESSES)
    written = [*Path.home().rglob("*"), *(repo.path / ".claude").rglob("*"), repo.path / ".git/info/exclude"]
    files = {_placeless(str(p), repo): _placeless(p.read_text(), repo) for p in sorted(written) if p.is_file()}
    (FILES / "set-up.json").write_text(json.dumps(files, indent=1) + "\n")


def stores(repo):
    data = Path.home() / ".local/share/passdown"
    repo.run("note", "constraint", "Answer in British English", "--why", "The user is in Leeds", "--user", "--pin")
    repo.run("resolve", repo.json("note", "fact", "Prefers tabs", "--user")["id"])
    repo.told(model="a-model")
    repo.tool("Write", file_path="lexer.py")
    repo.tool("TodoWrite", todos=[{"content": "Handle escaped quotes", "status": "pending"}])
    for command in ("make test", "make lint"):
        repo.hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error="Exit code 1")
    repo.hook("PostCompact", compact_summary="Current work: the lexer")
    repo.hook("Stop", last_assistant_message="The lexer is half done.")
    repo.hook("SessionEnd")
    for n in range(3):
        linting(Path.home(), f"session-{n}", repo.path)
    repo.run("reflect")
    repo.run("judge", "session-1", "--failure", "--friction", "Fixed the symptom")
    repo.run("lesson", "reject", repo.json("lesson", "list")[0]["id"])
    shown = {
        "personal": repo.json("notes", "--user", "--all"),
        "conversations": repo.json("resume"),
        "summaries": repo.json("reflect")["summaries"],
        "lessons": repo.json("lesson", "list", "--all"),
    }
    (FILES / "shown.json").write_text(_placeless(json.dumps(shown, indent=1), repo) + "\n")
    _database(repo.store / "trail.db", FILES / "trail.db", repo)
    _database(data / "personal.db", FILES / "personal.db", repo)
    shutil.rmtree(FILES / "reflections", ignore_errors=True)
    for file in (data / "reflections").rglob("*.json"):
        (target := FILES / file.relative_to(data)).parent.mkdir(parents=True, exist_ok=True)
        target.write_text(_placeless(file.read_text(), repo))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch).resolve(), os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=str(folder / "first"), USER="dev", **unpack(folder / "release"))
        SURFACE.write_text("".join(f"{line}\n" for line in sorted(surface.of_another(os.environ))))
        os.environ["HOME"] = str(folder / "home")
        Path.home().mkdir()
        set_up(repo := Repo(folder / "project"))
        stores(repo)


main()
