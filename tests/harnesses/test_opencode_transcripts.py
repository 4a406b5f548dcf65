"""The layouts in which OpenCode and Kilo keep conversations."""

import json
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from passdown.harnesses import registry
from passdown.harnesses.transcript import UNKNOWN

T = 1_780_000_000_000
TABLES = """
CREATE TABLE session(id, parent_id, directory, time_created, time_updated);
CREATE TABLE session_v2(id, parent_id, directory, time_created, time_updated);
CREATE TABLE message(id, session_id, time_created, data);
CREATE TABLE part(id, message_id, session_id, data);
CREATE TABLE session_message(id, session_id, type, seq, time_created, time_updated, data);
CREATE TABLE session_input(id, session_id, prompt, time_created);
CREATE TABLE credential(id, value);
INSERT INTO credential VALUES (1, 'MARK_KEY');
"""


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, **state):
    return {"type": "tool", "tool": name, "callID": "call", "state": state}


def ran(command):
    return tool("bash", input={"command": command})


class Database:
    def __init__(self, path, folder):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.db, self.folder, self._ids = sqlite3.connect(path, isolation_level=None), str(folder), count(1000)
        self.db.executescript("PRAGMA synchronous = OFF;" + TABLES)

    def put(self, table, *values):
        self.db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)

    def session(self, id, created, *messages, parent=None, table="session"):
        self.put(table, id, parent, self.folder, T + created, T + created)
        for message in messages:
            self.message(id, *message)

    def message(self, session, at, role, *parts, **info):
        id = f"msg_{next(self._ids)}"
        self.put("message", id, session, T + at, json.dumps({"role": role, "time": {"created": T + at}, **info}))
        for part in parts:
            self.put("part", f"prt_{next(self._ids)}", id, session, json.dumps(part))
        return id

    def entry(self, session, at, kind, id=None, **data):
        id, data = id or f"msg_{next(self._ids)}", json.dumps({**data, "time": {"created": T + at}})
        self.put("session_message", id, session, kind, at, T + at, T + at, data)

    def delete(self, session, after=-1):
        self.db.execute("DELETE FROM message WHERE session_id = ? AND time_created > ?", (session, T + after))
        self.db.execute("DELETE FROM part WHERE message_id NOT IN (SELECT id FROM message)")
        self.db.execute("DELETE FROM session WHERE id = ? AND ? < 0", (session, after))


@pytest.fixture(params=["opencode", "kilo"])
def key(request):
    return request.param


@pytest.fixture
def folder(home, key):
    return home / ".local/share" / key


@pytest.fixture
def db(folder, key, repo):
    made = Database(folder / f"{key}.db", repo.path)
    with closing(made.db):
        yield made


def read(key):
    transcripts = registry.get(key).transcripts()
    return {source.id: transcripts.read(source) for source in transcripts.discover() if not source.skipped}


def story(transcript):
    return [step.activity.command or step.activity.text or step.activity.kind for step in transcript.steps]


def stories(key):
    return {id: story(transcript) for id, transcript in read(key).items()}


HISTORY = (1, "user", text("Fix it")), (2, "assistant", ran("make")), (3, "assistant", ran("make test"))


def test_copied_history_counts_once_whatever_became_of_the_original(db, key):
    db.session("a", 0, *HISTORY)
    db.session("b", 100, *HISTORY[:2], (101, "user", text("Try again")))
    db.session("c", 200, *HISTORY)
    db.session("twin", 0, HISTORY[0], HISTORY[1])  # started at once, with the same prompt
    own = {"a": ["Fix it", "make", "make test"], "b": ["Try again"], "c": [], "twin": ["Fix it", "make"]}
    assert stories(key) == own and read(key)["b"].steps[0].line == 3
    db.delete("twin")
    db.delete("a", after=1)
    assert stories(key) == {"a": ["Fix it"], "b": ["make", "Try again"], "c": ["make test"]}
    db.delete("a")
    assert stories(key) == {"b": ["Fix it", "make", "Try again"], "c": ["make test"]}


def test_kept_summaries_count_it_once_too(db, memory):
    def calls():
        return sum(summary["tool_calls"] for summary in memory.reflection.summaries(sessions=True))

    db.session("a", 0, *HISTORY)
    db.session("b", 100, *HISTORY)
    later = [(at + 1000, *rest) for at, *rest in HISTORY]
    db.session("c", 1000, *later)
    db.session("d", 1100, *later)
    assert calls() == 4
    db.delete("a")
    db.delete("c", after=1001)
    assert calls() == 4
    db.message("b", 101, "assistant", ran("make install"))
    assert calls() == 5


def test_the_newer_layout_is_read_and_what_both_hold_counts_once(db, key):
    db.session("a", 0, (1, "user", text("Written twice")))
    migrated = db.message("a", 2, "assistant", ran("make"))
    db.session("a", 0, table="session_v2")
    db.entry("a", 3, "user", text="Written twice")
    db.entry("a", 2, "assistant", id=migrated, content=[])
    failed = {"status": "completed", "input": {"command": "pytest"}, "structured": {"exit": 1}, "content": [text("E")]}
    content = [{"type": "tool", "id": "1", "name": "shell", "state": failed}, text("It fails")]
    db.entry("a", 4, "assistant", content=content, model={"id": "m", "providerID": "p"}, tokens={"output": 7})
    for at, kind in enumerate(("synthetic", "model-switched", "hologram"), 5):
        db.entry("a", at, kind, text="Not the person's")
    db.entry("a", 8, "compaction", summary="So far")
    db.entry("a", 9, "user", id="taken", text="Go on")
    db.put("session_input", "taken", "a", '{"text": "Go on"}', T + 9)
    db.put("session_input", "waiting", "a", '{"text": "Typed meanwhile"}', T + 10)
    db.session("fork", 100, table="session_v2")
    db.entry("fork", 1, "user", text="Written twice")
    db.entry("fork", 101, "user", text="Another way")
    found = read(key)
    assert story(found["a"]) == ["Written twice", "make", "pytest", "It fails", "So far", "Go on", "Typed meanwhile"]
    assert found["a"].steps[2].activity.failed and found["a"].steps[2].activity.text == "E"
    assert [*found["a"].models] == ["p/m"] and found["a"].skipped == {"message of an unknown type (hologram)": 1}
    assert story(found["fork"]) == ["Another way"]


def test_a_persons_turn_is_found_however_it_is_recorded(db, key):
    comment = {"opencodeComment": {"path": "a.py", "comment": "Rename this"}}
    reminder = "<system-reminder>\nThe user sent the following message:\nUse tabs\n\nPlease address this message"
    refusal = "The user rejected permission to use this specific tool call with the following feedback: Never push"
    asked = tool("question", input={"questions": [{"question": "Which?"}]}, metadata={"answers": [["Red", "Blue"]]})
    db.session(
        "a",
        0,
        (1, "user", text("The file's text", synthetic=True), text("<editor_context>x</editor_context>Fix"), text("it")),
        (2, "user", text("A plugin's notice", ignored=True)),
        (3, "user", text("The user made a comment", synthetic=True, metadata=comment)),
        (4, "user", text(reminder)),
        (5, "user", {"type": "subtask", "command": "review", "prompt": "A template"}),
        (6, "assistant", tool("bash", status="error", error=refusal), asked),
    )
    db.message("a", 7, "assistant", error={"name": "MessageAbortedError"})
    *prompts, refused, answered, interrupted = read(key)["a"].steps
    assert [step.activity.text for step in prompts] == ["Fix\nit", "a.py: Rename this", "Use tabs", "/review"]
    assert refused.never_ran and refused.answer.replies == [("", "Never push")]
    assert answered.answer.replies == [("Which?", "Red, Blue")] and interrupted.activity.kind == "interrupt"


def test_every_store_is_read_or_listed_as_skipped(db, key, folder, repo, tmp_path, monkeypatch):
    def save(name, content):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))

    versions = [registry.get(key).transcripts().version()]
    for id, path in (
        ("channel", folder / "opencode-dev.db"),
        ("nested", folder / "old/copy.sqlite"),
        ("set", tmp_path / "x"),
    ):
        with closing((other := Database(path, repo.path)).db):
            other.session(id, 0, (1, "user", text(id)))
        monkeypatch.setenv(f"{key.upper()}_DB", str(path))
        versions.append(registry.get(key).transcripts().version())
    assert len(set(versions)) == 4
    db.message("orphan", 1, "assistant", text("orphan"), path={"root": str(repo.path)})
    for id, top, parts in (("files", "storage", ""), ("oldest", "project/p/storage/session", "oldest/")):
        save(f"{top}/message/{id}/msg_1.json", {"role": "assistant", "path": {"root": str(repo.path)}})
        save(f"{top}/part/{parts}msg_1/prt_1.json", text(id))
    db.session("newer", 0)
    db.db.executescript("""
        CREATE TABLE entry_v3(session_id, data); INSERT INTO entry_v3 VALUES ('newer', '{}');
        CREATE TABLE thread(data); INSERT INTO thread VALUES ('{}'); CREATE TABLE chat(data);""")
    for name in (
        "archive/ses_1.jsonl.zst",
        "damaged.db",
        "auth.json",
        "snapshot/a/b.json",
        "storage/session_diff/a.json",
    ):
        save(name, "x" * 200)
    found = read(key)
    for id in ("channel", "nested", "set", "orphan", "files", "oldest"):
        assert story(found[id]) == [id] and found[id].project == str(repo.path) and not found[id].skipped
    assert found["newer"].skipped == {"row of the table entry_v3, whose layout is not known": 1}
    assert {s.path: s.skipped for s in registry.get(key).transcripts().discover() if s.skipped} == {
        str(folder / "archive/ses_1.jsonl.zst"): UNKNOWN,
        str(folder / "damaged.db"): UNKNOWN,
        str(folder / f"{key}.db"): "row of the table thread, whose layout is not known",
    }


def test_rows_of_any_shape_stop_nothing(db, key):
    db.session("a", 0, (1, "user", text("Still read")), parent="a")
    for n, odd in enumerate((None, 7, "{", b"\xff", '{"time": {"created": 1e99}, "content": [7, {"type": "tool"}]}')):
        db.put("session", odd, odd, odd, odd, odd)
        db.put("message", n, "a", odd, odd)
        db.put("part", n, odd, odd, odd)
        db.put("session_message", odd, "a", "assistant", odd, odd, odd, odd)
    found = read(key)["a"]
    assert "Still read" in story(found) and found.skipped["cut or damaged line"]
