"""python -m tests.release.record VERSION: makes the fixtures of a release from its wheel."""

import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import apsw

from testbed.places import PASSDOWN
from testbed.project import Repo
from tests.release import surface
from tests.release.released import FILES, HOME, PROGRAM, PROJECT, RICH_STORE, names_of, shown_of_rich_store, unpack
from tests.support.transcripts import lines_of, linting, save

HARNESSES = [f"--harness={key}" for key in ("claude", "codex", "gemini", "opencode")]


def _database(source, target, repo):
    """One file, with the throwaway project's path replaced."""
    target.unlink(missing_ok=True)
    with closing(apsw.Connection(str(source))) as db:
        if source.name == "trail.db":
            db.execute("UPDATE conversations SET state = replace(state, ?, ?)", (str(repo.path), PROJECT))
            db.execute("UPDATE edits SET path = replace(path, ?, ?)", (str(repo.path), PROJECT))
        elif source.name == "past.db":
            db.execute("UPDATE meta SET value = replace(value, ?, ?)", (str(repo.path), PROJECT))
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


def _rich_past(repo):
    """Conversations that live, have expired, were forgotten, and were held while Passdown was off."""
    repo.settings("past_days = 100000\ninbox_days = 100000")
    repo.write("docs/adr/0001-ledger.md", "# Follow the ledger\n\nDate: 2026-01-05\nStatus: accepted\n\nIt decides.\n")
    repo.write("money.py", "def round_cents(value):\n    return int(value)\n")
    repo.git("add", ".")
    repo.git("commit", "-qm", "Round half cents down, because the ledger does")
    said = {
        "rounding": "Always round half cents down. Never use floats for money. Always write dates in ISO form",
        "retries": "Never retry the payment webhook more than seven times",
        "secret": "The quokkadeal price stays between us",
    }
    files = {id: save(Path.home(), id, lines_of(id, repo.path, text, ["Understood."])) for id, text in said.items()}
    for n in range(3):
        linting(Path.home(), f"session-{n}", repo.path)
    repo.run("init", "--harness=claude", "--yes")
    repo.run("forget", "secret")
    repo.run("off")
    save(Path.home(), "unheard", lines_of("unheard", repo.path, "My quokkasalary is private", ["Yes."], days_ago=0))
    time.sleep(2)
    repo.run("on")
    files["retries"].unlink()
    return said["rounding"].split(". ")


def rich_store(repo):
    taught = _rich_past(repo)
    repo.run("learn", "--packet")
    answer = json.dumps([{"kind": "constraint", "text": text, "quote": text} for text in taught])
    accepted, rejected, _ = (each["id"] for each in repo.json("learn", "--answer", "-", feed=answer)["proposed"])
    repo.run("accept", accepted)
    repo.run("reject", rejected, repo.json("lesson", "list")[0]["id"])
    Repo(repo.path.parent / "platform").run("note", "constraint", "Keep the licence header", "--pin")
    repo.run("link", "../platform")
    shown = json.dumps(shown_of_rich_store(repo), indent=1)
    repo.git("bundle", "create", "-q", (out := repo.path.parent / "out").parent / "commits.bundle", "main")
    places = {"store": repo.store, "data": Path.home() / ".local/share/passdown/reflections"}
    for name, folder in (places | {"transcripts": Path.home() / ".claude/projects"}).items():
        for file in (file for file in folder.rglob("*") if file.is_file() and not file.name.endswith(("-wal", "-shm"))):
            (target := out / name / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            if file.suffix == ".db":
                _database(file, target, repo)
            else:
                target.write_text(_placeless(file.read_text(), repo))
    (out / "shown.json").write_text(_placeless(shown, repo))
    (out.parent / "commits.bundle").rename(out / "commits.bundle")
    shutil.make_archive(str(RICH_STORE).removesuffix(".tar.xz"), "xztar", out, owner="root", group="root")


def main(version):
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch).resolve(), os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=str(folder / "first"), USER="dev", **unpack(version, folder / "release"))
        names_of(version).write_text("".join(f"{line}\n" for line in sorted(surface.of_another(os.environ))))
        os.environ["HOME"] = str(folder / "home")
        Path.home().mkdir()
        repo = Repo(folder / "project")
        if version == "1.0.0":
            set_up(repo)
            stores(repo)
        else:
            rich_store(repo)


main(sys.argv[1])
