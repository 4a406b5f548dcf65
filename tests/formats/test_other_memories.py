"""Engram, claude-mem and the MCP reference memory server, as sources of an import."""

import asyncio
import gzip
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from passdown import InvalidInput
from passdown.base.clock import DAY, stamp
from passdown.formats.tools import reading
from passdown.formats.tools.claude_mem import ClaudeMem
from passdown.past.index import erasing
from testbed.places import MODULES, NODE
from testbed.project import Repo
from tests.conftest import need
from tests.support.teams import settle, team

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def offered(memory):
    return [path for offer in memory.setup.other_memories() for path in offer.files]


def take(memory, *paths):
    """How many events it took, and what the user was told."""
    memory.notices.clear()
    return sum(each.events for each in memory.storage.import_files(*paths)), "\n".join(memory.notices)


def texts(memory):
    return sorted(note.text for note in memory.notes.list())


def history(memory):
    return "".join(text for _, text in memory.storage.render()).replace("\\", "")


def observed(id, content, day=1, **fields):
    times = {"created_at": "2026-03-01 10:00:00", "updated_at": f"2026-03-{day:02} 10:00:00"}
    row = {"sync_id": id, "session_id": "ses_1", "type": "decision", "title": "", "content": content}
    return row | {"project": "project", "scope": "project", "revision_count": day} | times | fields


def chunk(repo, name, *observations, **lists):
    whole = {"sessions": None, "observations": observations, "prompts": None} | lists
    return repo.write(f".engram/chunks/{name}.jsonl.gz", gzip.compress(json.dumps(whole).encode()))


def deletion(id, day):
    change = {"entity": "observation", "entity_key": id, "op": "delete", "occurred_at": f"2026-03-{day:02}T10:00:00Z"}
    return [change | {"payload": json.dumps({"sync_id": id, "deleted": True})}]


def test_a_real_engram_chunk_comes_whole_and_reads_well(repo, memory, unpacked):
    shutil.copytree(unpacked("other-tools") / ".engram", repo.path / ".engram")
    (found,) = offered(memory)
    with gzip.open(found) as file:
        source = {f"engram:{row['sync_id']}": row for row in json.load(file)["observations"]}
    assert (take(memory, found)[0], take(memory, repo.path)[0]) == (len(source), 0)
    notes = memory.notes.list()
    assert {n.origin: n.created_at for n in notes} == {k: v["created_at"].replace(" ", "T") for k, v in source.items()}
    assert all((note.kind == "decision") == (source[note.origin]["type"] == "decision") for note in notes)
    assert not any(row["session_id"] in history(memory) for row in source.values())
    memory.notes.add("constraint", "Never publish from a laptop")
    brief = memory.brief().text
    assert brief.index("Never publish") < brief.index("stacked-to-main") < brief.index("Session summary")
    assert not any(noise in brief for noise in ("Open failures", "**What", "|---", '"#'))


def test_engram_keeps_what_is_the_teams_and_says_what_is_not(repo, memory):
    repo.write("src/pay.py", "")
    repo.write("src/tax.py", "")
    repo.write(".engram/manifest.json", json.dumps({"chunks": [{"id": "a", "created_by": "dev"}]}))
    content = f"**What**: Totals were off\n**Why**: Floats {KEY}\n**Where**: src/pay.py, tax.py\n**Learned**: Use cents"
    chunk(
        repo,
        "a",
        observed("fix", content, type="bugfix", title="Rounding", laterField={"kept": 1}),
        observed("rule", "Never log card numbers", type="convention"),
        observed("mine", "I like tabs", scope="personal"),
        observed("gone", "An old mistake", deleted_at="2026-03-02 10:00:00"),
        prompts=[{"content": "my own prompt"}],
    )
    chunk(repo, "b", observed("far", "The blog uses Hugo", project="blog"))
    events, told = take(memory, ".engram")
    fix, rule = sorted(memory.notes.list(), key=lambda note: note.origin)
    assert (events, fix.kind, rule.kind, fix.author) == (2, "lesson", "constraint", "dev")
    assert (fix.text, fix.why) == ("Fixed: Rounding: Totals were off.\nLearned: Use cents", "Floats [masked]")
    assert list(fix.files) == ["src/pay.py", "src/tax.py"]
    assert '"laterField":{"kept":1}' in history(memory)
    assert not any(word in history(memory) for word in ("tabs", "Hugo", "old mistake", "own prompt", KEY))
    assert all(said in told for said in ("1 prompt", "personal", "deleted", "other projects (blog)"))


def test_a_note_follows_its_entry_and_a_stale_copy_undoes_nothing(repo, memory):
    names = ("edited", "deleted", "resolved", "forgotten", "replaced", "outdone")
    first = chunk(repo, "1", *(observed(name, f"The {name} one") for name in names))
    take(memory, first)
    held = {note.origin.removeprefix("engram:"): note.id for note in memory.notes.list()}
    memory.notes.pin(held["edited"])
    memory.notes.resolve(held["resolved"])
    memory.forget(held["forgotten"])
    memory.notes.add("decision", "Our own wording", supersedes=held["replaced"])
    edits = (observed(name, f"The {name} one, again", 3) for name in ("edited", "resolved", "forgotten", "replaced"))
    verdict = {
        "relation": "supersedes",
        "judgment_status": "judged",
        "target_id": "outdone",
        "updated_at": "2026-03-03",
    }
    second = chunk(repo, "2", *edits, mutations=deletion("deleted", 3), relations=[verdict])
    assert "resolved or replaced here" in take(memory, second)[1]
    between = chunk(repo, "3", observed("edited", "The middle wording", 2), observed("deleted", "Changed", 2))
    assert take(memory, first, between, second)[0] == 0
    assert texts(memory) == ["Our own wording", "The edited one, again"]
    successor = memory.notes.get(memory.notes.get(held["edited"]).superseded_by[0])
    assert (successor.pinned, successor.origin, successor.created_at[:10]) == (True, "engram:edited", "2026-03-03")
    assert memory.notes.get(held["deleted"]).resolution == "deleted in Engram"
    take(memory, chunk(repo, "4", observed("edited", "The edited one", 4), observed("deleted", "The deleted one", 4)))
    assert texts(memory) == ["Our own wording", "The deleted one", "The edited one"]
    take(memory, chunk(repo, "5", mutations=deletion("late", 2)), chunk(repo, "6", observed("late", "Came late")))
    assert "Came late" not in history(memory)


def test_clones_that_import_apart_end_with_one_note(tmp_path):
    _, *clones = team(tmp_path)
    for day in (1, 2):
        for clone in clones:
            with clone.open() as memory:
                assert take(memory, chunk(clone, day, observed("a", f"Wording {day}", day)))[0] == day
    settle(*clones)
    with clones[0].open() as memory:
        assert (texts(memory), len(memory.notes.list(all=True))) == (["Wording 2"], 2)


def test_an_engram_export_gives_only_this_project(repo, memory, tmp_path, monkeypatch):
    def export(*rows, sessions=()):
        whole = {"version": "0.1.0", "exported_at": "2026-03-09", "sessions": sessions, "observations": rows}
        return repo.write("dump.json", ("\ufeff" + json.dumps(whole, indent=2)).replace("\n", "\r\n"))

    rows = [observed(name, f"About {name}", project=name) for name in ("blog", "shop", "old-name", "remote-name")]
    elsewhere = [{"id": "s", "project": "blog", "directory": str(Repo(tmp_path / "blog").path)}]
    assert take(memory, export(rows[0], sessions=elsewhere))[0] == 0
    here = [{"id": "s", "project": "shop", "directory": str(repo.path), "summary": "Shipped the cart"}]
    take(memory, export(*rows[:3], sessions=here))
    assert texts(memory) == ["About shop", "Session summary. Shipped the cart"]
    monkeypatch.setenv("PASSDOWN_IMPORT_PROJECT", "Old-Name")
    assert take(memory, export(*rows))[0] == 1


def test_bad_files_are_refused_whole(repo, memory, monkeypatch):
    good = chunk(repo, "good", observed("a", "Fine"))
    monkeypatch.setattr(reading, "MAX_FILE", 1 << 20)
    entity = '{"type":"entity","name":"a","entityType":"b","observations":["c"]}\n'
    for bad, cause in (
        (repo.write(".engram/chunks/cut.jsonl.gz", good.read_bytes()[:-20]), "cut or damaged"),
        (repo.write(".engram/chunks/huge.jsonl.gz", gzip.compress(b" " * (2 << 20))), "limit of 1 MB"),
        (chunk(repo, "date", observed("b", "x", updated_at="soon")), "observation 'b': cannot read the date"),
        (chunk(repo, "shape", observed("b", ["x"])), "`content` must be text"),
        (repo.write("cut.jsonl", entity + entity[:30]), "line 2: not valid JSON"),
        (repo.write("half.jsonl", entity + '{"type":"relation","from":"a"}'), "line 2: the relation has no"),
        (repo.write("claude-mem.db", b"SQLite format 3\0" + b"x" * 200), "cannot read"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            take(memory, good, bad)
    assert texts(memory) == []


def test_the_real_memory_servers_file(repo, memory, home):
    script = MODULES / "@modelcontextprotocol" / "server-memory" / "dist" / "index.js"
    need(NODE and script.exists(), "the MCP reference memory server")
    path = repo.write("kept/graph.jsonl", "")
    env = {"HOME": str(home), "MEMORY_FILE_PATH": str(path)}
    repo.write(".mcp.json", json.dumps({"mcpServers": {"memory": {"env": env}}}))
    entities = [
        {"name": "Ledger", "entityType": "service", "observations": ["Rounds half-down", "Listens on 8080"]},
        {"name": "Cart", "entityType": "module", "observations": []},
        {"name": "default_user", "entityType": "person", "observations": ["Has a cat"]},
    ]
    relation = {"from": "Cart", "to": "Ledger", "relationType": "depends_on"}

    async def drive():
        async with Client(StdioServerParameters(command=NODE, args=[str(script)], env=env)) as client:
            await client.call_tool("create_entities", {"entities": entities})
            await client.call_tool("create_relations", {"relations": [relation]})
            before = path.read_bytes()
            assert offered(memory) == [str(path)]
            assert "1 fact about default_user" in take(memory, path)[1]
            old, new = ({"entityName": "Ledger", key: [f"Listens on {port}"]} for key, port in edit)
            await client.call_tool("delete_observations", {"deletions": [old]})
            await client.call_tool("add_observations", {"observations": [new]})
            return before, (await client.call_tool("read_graph", {})).content[0].text

    edit = (("observations", 8080), ("contents", 9090))
    before, graph = asyncio.run(drive())
    assert (take(memory, path)[0], take(memory, path, repo.write("graph.json", graph))[0]) == (2, 0)
    path.write_bytes(before)
    assert "older copy" in take(memory, path)[1]
    ledger = [f"Ledger (service): {said}" for said in ("Listens on 9090", "Rounds half-down")]
    assert texts(memory) == ["Cart (module)", "Cart depends on Ledger", *ledger]


# The columns that matter, of the tables that claude-mem 13.25.3 makes. Its own code needs Bun, which is 100 MB.
_TABLES = {
    "sdk_sessions": "content_session_id, memory_session_id, project, platform_source, user_prompt, started_at",
    "user_prompts": "content_session_id, prompt_number, prompt_text, created_at",
    "session_summaries": "memory_session_id, project, request, learned, completed, prompt_number, created_at",
    "observations": "memory_session_id, project, type, title, subtitle, facts, narrative, concepts, files_read, "
    "files_modified, prompt_number, created_at, created_at_epoch, generated_by_model, merged_into_project, sync_rev",
}
RULE = "Refunds must always round half-down, because the ledger reconciliation rejects half-up cents"


class Worker:
    """Writes as claude-mem's does, and keeps its write-ahead log open."""

    def __init__(self, path):
        path.parent.mkdir()
        self.path, self.db = path, sqlite3.connect(path, isolation_level=None)
        self.db.row_factory = sqlite3.Row
        self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        for table, columns in _TABLES.items():
            self.db.execute(f"CREATE TABLE {table}(id INTEGER PRIMARY KEY AUTOINCREMENT, {columns})")

    def add(self, table, **row):
        self.db.execute(f"INSERT INTO {table}({', '.join(row)}) VALUES({', '.join('?' * len(row))})", [*row.values()])

    def session(self, id, project, prompt, days_ago=1, **observation):
        at = time.time() - days_ago * DAY
        own, when = {"memory_session_id": f"m-{id}", "project": project}, {"prompt_number": 1, "created_at": stamp(at)}
        self.add("sdk_sessions", content_session_id=id, user_prompt=prompt, started_at=stamp(at), **own)
        self.add("user_prompts", content_session_id=id, prompt_text=prompt, **when)
        self.add("session_summaries", completed=f"Done in {id}", **own, **when)
        observation = {"type": "discovery", "title": f"Seen in {id}", "sync_rev": "1"} | observation
        self.add("observations", created_at_epoch=int(at * 1000), **own, **when, **observation)

    def export(self):
        lists = zip(("sessions", "prompts", "summaries", "observations"), _TABLES, strict=True)
        rows = {name: [*map(dict, self.db.execute(f"SELECT * FROM {table}"))] for name, table in lists}
        return json.dumps({"exportedAt": stamp(), "exportedAtEpoch": 1, "query": ""} | rows, indent=2)


@pytest.fixture
def worker(home):
    with closing((made := Worker(home / ".claude-mem" / "claude-mem.db")).db):
        yield made


def test_claude_mem_gives_this_projects_notes(repo, memory, worker, tmp_path):
    worker.session("blog-1", "blog", "Write a post")
    assert offered(memory) == []
    fix = {"type": "bugfix", "title": "Refunds fixed", "subtitle": "They round down", "facts": '["In cents"]'}
    files = json.dumps([str(repo.path / "pay.py"), "/etc/hosts"])
    worker.session(
        "ours-1", "project", RULE, **fix, narrative="It was up", files_modified=files, generated_by_model="m1"
    )
    repo.git("worktree", "add", "-q", tmp_path / "feature")
    worker.session("tree-1", "project/feature", "Go on", type="decision")
    worker.session("hush-1", "project", "Go on", type="sensitive")
    worker.session("hide-1", "project", "Go on", files_read='["private/plan.md"]')
    twin = json.dumps([str(Repo(tmp_path / "other" / "project").path / "a.py")])
    worker.session("twin-1", "project", "Go on", files_read=twin)
    repo.git("worktree", "add", "-q", tmp_path / "secret")
    worker.session("hide-2", "project/secret", "Go on")
    repo.settings(f'trail_ignore = ["private", "{(tmp_path / "secret").as_posix()}"]')
    files = [worker.path, worker.path.with_name("claude-mem.db-wal")]
    before, stale = [file.read_bytes() for file in files], repo.write("export.json", worker.export())
    with repo.open() as memory:
        assert offered(memory) == [str(worker.path)]
        events, told = take(memory, worker.path)
        assert (events, take(memory, worker.path, stale)[0], [file.read_bytes() for file in files]) == (2, 0, before)
        reasons = ("blog, project in another folder", "sensitive", "trail_ignore", "4 conversations since there is no")
        assert all(reason in told for reason in reasons)
        (note,) = memory.notes.list(kind="lesson")
        assert (note.text, note.why, note.files) == (
            "Refunds fixed: They round down",
            "It was up\n- In cents",
            ["pay.py"],
        )
        assert '"generated_by_model":"m1"' in history(memory)
        assert not any(word in history(memory) for word in (RULE, "m-ours", "/etc", "hush", "hide-", "twin", "blog"))
        worker.db.execute("UPDATE observations SET subtitle = 'Half-down', sync_rev = '2' WHERE type = 'bugfix'")
        worker.db.execute("DELETE FROM observations WHERE type = 'decision'")
        take(memory, worker.path, stale)
        assert texts(memory) == ["Refunds fixed: Half-down"]


def test_claude_mems_conversations_join_the_past(repo, memory, worker, home, monkeypatch):
    def search(words):
        return [hit.id for hit in memory.search(words, kind="conversation")]

    def added(path=worker.path):
        return memory.storage.import_files(path)[0].conversations

    worker.session("ours-1", "project", f"{RULE}. {KEY} <private>my salary</private>", files_modified='["pay.py"]')
    worker.session("ours-2", "project", "Rename the checkout button")
    worker.session("ours-3", "project", "Tidy the invoices template")
    worker.session("aged-1", "project", "Reconciliation of long ago", days_ago=400)
    worker.session("blog-1", "blog", "A post on reconciliation")
    stale = repo.write("export.json", worker.export())
    memory.setup.init([])
    with repo.workspace() as workspace:
        assert ClaudeMem().add_to_past(workspace, str(worker.path), dry_run=True) == 3
    assert (search("reconciliation"), added(), added(), search("reconciliation")) == ([], 3, 0, ["ours-1"])
    shown = repo.run("show", "ours-1").stdout
    assert all(part in shown for part in (RULE, "[masked]", "Done in ours-1", "pay.py")) and "salary" not in shown
    prompt = "Fix how refunds round in the ledger reconciliation, which rejects some cents"
    assert "must always round half-down" in repo.told("UserPromptSubmit", prompt=prompt)

    later = {"content_session_id": "ours-1", "prompt_number": 2, "created_at": stamp()}
    worker.add("user_prompts", prompt_text="Vouchers too", **later)
    memory.forget("ours-2")
    said = {"role": "user", "content": "Tidy the invoices template, verbatim"}
    line = {"type": "user", "sessionId": "ours-3", "cwd": str(repo.path), "timestamp": stamp(), "message": said}
    os.makedirs(folder := home / ".claude" / "projects" / "project")
    (folder / "ours-3.jsonl").write_text(json.dumps(line) + "\n")
    assert (added(), added(stale)) == (0, 0)
    monkeypatch.setattr(erasing, "RULES", -1)
    assert memory.past.update().conversations == 2
    shutil.rmtree(folder)
    assert (added(), search("vouchers"), search("checkout"), search("verbatim")) == (0, ["ours-1"], [], ["ours-3"])
    repo.settings("trail = false")
    with repo.open() as private:
        assert private.past.update().conversations == private.storage.import_files(worker.path)[0].conversations == 0
