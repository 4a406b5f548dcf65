"""Other projects' memories, linked by path or git URL."""

import json
import shutil
import socket
import sqlite3
import time
from contextlib import closing

import pytest

from passdown import Conflict, InvalidInput, NotFound, Passdown, PassdownError
from passdown.activity.activity import Activity
from passdown.base import background
from passdown.base.address import read_address, without_secrets
from passdown.base.clock import DAY
from passdown.mcp import inputs
from passdown.mcp.tools import TOOLS
from passdown.memory.links import source
from testbed.project import Repo, git
from tests.release import released
from tests.support.teams import team

RULE = "Store every timestamp in UTC with an explicit offset"


@pytest.fixture
def org(tmp_path):
    made = Repo(tmp_path / "org")
    with made.open() as theirs:
        theirs.notes.add("constraint", RULE, why="The ledger compares them")
    return made


def texts(memory):
    return sorted(note.text for note in memory.links.notes())


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def told(memory, kind, session="one", **fields):
    return memory.observe("claude", Activity(kind, session, **fields)).context


def test_only_what_holds_beyond_the_source_comes_and_the_source_is_untouched(org, repo, memory, tmp_path):
    with Repo(tmp_path / "third").open() as third, org.open() as theirs:
        third.notes.add("constraint", "STAYS two links away")
        theirs.links.add(third.project.root)
        add, task = theirs.notes.add, theirs.tasks.create("billing", "STAYS as a task").id
        add("constraint", "STAYS with its task", task=task, pinned=True)
        add("constraint", "STAYS with its file", files=["src/a.py"], task="", pinned=True)
        add("exclusion", "STAYS out of src/legacy/", task="")
        add("failure", "STAYS broken there", task="")
        add("scope", "STAYS in scope there", task="")
        theirs.handoff("STAYS for their next agent", task="")
        theirs.personal.add("fact", "A private habit")
        add("dead_end", "Sharding by tenant", task="", role="engineer")
        add("exclusion", "Never touch production data by hand", task="")
        theirs.notes.resolve(add("fact", "STAYS resolved", task="").id)
        org.git("checkout", "-qb", "trial")
        org.git("commit", "-q", "--allow-empty", "-m", "Try")
        add("decision", "Adopt the trial", task="")
    before = files_of(org.path)
    link = memory.links.add("../org")
    assert (link.name, link.state, link.notes, link.stay, link.unmerged) == ("org", "ok", 3, 6, 1)
    assert texts(memory) == ["Never touch production data by hand", "Sharding by tenant", RULE]
    assert files_of(org.path) == before and repo.holds("STAYS") == repo.holds("private habit") == []
    brief = memory.brief().text
    assert brief.count("linked from org") == 3 and "empty so far" not in brief and "left out" not in brief
    assert memory.roles.list() == memory.notes.list() == list(memory.history.events()) == []
    assert RULE not in "".join(text for form in ("history", "notes") for _, text in memory.storage.render(form))
    org.git("checkout", "-q", "main")
    org.git("merge", "-q", "trial")
    assert memory.storage.sync().problems == [] and "Adopt the trial" in texts(memory)
    with org.open() as theirs:  # a cycle
        theirs.links.add(repo.path)
        assert [link.notes for link in theirs.links.refresh()] == [0, 1]
    assert memory.links.remove("ORG").notes == 4
    assert repo.holds(RULE) == [] and not (repo.store / "links").exists() and RULE not in memory.brief().text


def test_a_linked_note_is_marked_wherever_it_appears_and_is_read_only(org, repo, memory):
    with org.open() as theirs:
        theirs.notes.add("lesson", "Pass --frozen, or the lock file changes", command="uv sync")
        theirs.notes.add("lesson", "ECONNRESET from the registry means that the proxy is down")
    assert "org  " in repo.run("link", org.path).stdout
    (hit,) = memory.search("timestamp offset")
    id, own = hit.id[:8], memory.notes.add("fact", "Our timestamps come from the gateway").id
    assert (hit.source, memory.show(id).subject.source, len(memory.show(id).events)) == ("org", "org", 1)
    assert [hit.source for hit in memory.search("timestamp")] == [None, "org"]
    assert memory.search("timestamp", kind="risk") == memory.search("timestamp", kind="task") == []
    for tool, given in (("search", inputs.Search(query="ledger")), ("show", inputs.Show(id=id))):
        assert '"source":"org"' in TOOLS[tool].run(memory, given)
    for arguments in (("search", "ledger"), ("show", id), ("notes", "--linked", "--kind", "constraint")):
        shown = repo.run(*arguments).stdout
        assert RULE in shown and "linked from org" in shown.lower().replace(":", "")
    for said in (
        told(memory, "prompt", text="which offset should every timestamp have, UTC?"),
        told(memory, "before", tool="shell", command="uv sync"),
        told(memory, "after", tool="shell", command="npm ci", text="Error: read ECONNRESET", failed=True),
    ):
        assert said.count("linked from org") == 1
    assert RULE in repo.told(session="two")
    assert told(memory, "prompt", "two", text="which offset should every timestamp have, UTC?") == ""
    notes = memory.notes_with(id)
    for change in (
        *(notes.resolve, notes.pin, notes.confirm, memory.forget),
        lambda id: notes.merge(id, own),
        lambda id: notes.merge(own, id),
        lambda id: notes.add("constraint", "Local time", supersedes=id),
    ):
        with pytest.raises(Conflict, match=f"lives in the linked memory org.*{org.path.name}"):
            change(id)
    assert memory.history.version() == 1


def test_a_link_never_costs_one_of_our_lines_and_what_is_left_out_is_counted(org, memory):
    with org.open() as theirs:
        for n in range(70):
            theirs.notes.add("constraint", f"Services of tier {n} page the team on call", pinned=n == 3)
        theirs.notes.add("decision", "Use tabs for indentation")
        theirs.notes.add("constraint", RULE, pinned=True)
    memory.notes.add("decision", f"{RULE}.")
    memory.notes.add("decision", "Never use tabs for indentation")
    for n in range(25):
        memory.notes.add("fact", f"Worker {n} reads its queue from the settings")
    budgets = (*range(60, 1300, 37), 20_000)
    alone = {budget: memory.brief(budget=budget) for budget in budgets}
    memory.links.add(org.path)
    for budget, before in alone.items():
        brief = memory.brief(budget=budget)
        assert brief.tokens <= budget and brief.notes[: len(before.notes)] == before.notes
        assert set(before.text.partition("\n\nRecord")[0].splitlines()[:-5]) <= set(brief.text.splitlines())
        left = brief.omitted - before.omitted
        assert left + brief.text.count("linked from org") == 72 - (RULE in brief.text)
        counts = (f"{left} linked note", f"{brief.omitted} more left out", f"{brief.omitted} left out")
        assert not left or any(said in brief.text for said in counts), brief.text
        assert "linked from" not in brief.text or "tier 3 " in brief.text
    assert brief.text.count(RULE) == 1 and brief.text.count("DISAGREES") == 1
    assert "project's own note holds" in told(memory, "prompt", text="should I use tabs for indentation here?")
    assert brief.text.index("Worker 0") < brief.text.index("linked from")


def test_a_git_url_follows_its_source_and_a_failing_link_stops_nothing(org, tmp_path):
    remote, one, two = team(tmp_path / "rules")
    with one.open() as theirs, two.open() as mate, Repo(tmp_path / "ours").open() as memory:
        with pytest.raises(InvalidInput, match="holds no Passdown memory"):
            memory.links.add(remote.path.as_uri())
        assert memory.links.list() == []
        kept, secret, fixed = (theirs.notes.add("decision", text) for text in ("Kept", "Regretted", "Outdated"))
        one.git("checkout", "-qb", "trial")
        one.git("commit", "-q", "--allow-empty", "-m", "Try")
        one.git("push", "-q", "origin", "trial")
        theirs.notes.add("decision", "On trial")
        theirs.storage.sync()
        assert memory.links.add(remote.path.as_uri(), "Rules")[4:7] == (3, 0, 1)
        assert memory.links.add(remote.path, "bare")[4:7] == (3, 0, 1) and len(texts(memory)) == 3
        memory.links.remove("bare")
        memory.links.add(org.path, "gone")
        mate.links.add(remote.path.as_uri())  # its own remote
        mate.links.add(org.path)
        shutil.rmtree(org.path)
        theirs.forget(secret.id)
        theirs.notes.resolve(fixed.id)
        theirs.storage.sync()
        ours = Repo(memory.project.root, create=False)
        assert "the link gone was not refreshed" in ours.refused("sync")
        assert texts(memory) == ["Kept", RULE] and ours.holds("Regretted") == ours.holds("Outdated") == []
        assert [link.state for link in memory.links.list()] == ["failing", "ok"]
        mate.notes.add("fact", "From a teammate")
        synced = mate.storage.sync()
        assert (synced.sent, len(synced.problems), texts(mate)) == (1, 1, [RULE])
        assert mate.notes.resolve(kept.id).source is None
        assert RULE not in remote.git("log", "-p", "--glob=refs/passdown/*")
        with pytest.raises(PassdownError, match="nowhere"):
            memory.storage.sync("nowhere")
        assert "From a teammate" in texts(memory)


def test_a_suggestion_is_off_until_the_user_takes_it_and_never_moves_a_link(org, repo, tmp_path):
    repo.settings('\ufeff[Links]\r\nOrg = "../org"\r\nbad = "ext::sh -c true"\r\n"../up" = "../org"\r\n')
    command = f"passdown link {org.path} --name org"
    with repo.open() as memory:
        assert command in "".join(memory.setup.init(["claude"]).left_to_user)
        assert memory.links.refresh() == [] and RULE not in memory.brief().text
        assert len({notice for notice in memory.notices if "is ignored" in notice}) == 2
    assert command in repo.run("status").stdout
    with repo.open() as memory:
        memory.links.add(org.path, "org")
        assert memory.links.suggested() == []
    repo.settings('[links]\norg = "https://me:hunter2@example.invalid/other.git"')
    with repo.open() as memory:
        assert [(link.source, link.state) for link in memory.links.refresh()] == [(str(org.path), "ok")]
        (moved,) = memory.links.suggested()
        assert moved.command == "passdown unlink org && passdown link https://example.invalid/other.git --name org"
        for arguments, why in (
            ((tmp_path / "home", "org"), "unlink org"),
            ((org.path, "again"), "linked already"),
            ((repo.path / ".passdown",), "this project"),
            ((tmp_path / "missing",), "not a folder"),
            ((tmp_path / "home",), "holds no Passdown memory"),
            ((tmp_path / "home", "../up"), "not a plain name"),
        ):
            with pytest.raises(PassdownError, match=why):
                memory.links.add(*arguments)
        with pytest.raises(NotFound, match="this project has org"):
            memory.links.remove("other")
        assert [path.name for path in (repo.store / "links").iterdir()] == ["org"]


def test_an_address_is_never_an_option_or_a_command_and_shows_no_secret():
    refused = ("--upload-pack=x", "ext::sh -c x", "fd::3", "ssh://-oProxyCommand=x/y", "-oX@host:y", "host:-x", "")
    hiding = ("https://evil.invalid/x@good.invalid/y", "https://h.invalid/x?token=hunter2", "me:hunter2@h:x", "a\nb")
    for text in (*refused, *hiding):
        with pytest.raises(InvalidInput) as error:
            read_address(text, "/base")
        assert "hunter2" not in str(error.value)
    for text, shown in {
        "https://hunter2@h.invalid:8443/org/rules.git": "https://h.invalid:8443/org/rules.git",
        "https://me:hun@ter2@h.invalid/rules/": "https://h.invalid/rules/",
        "ssh://git:hunter2@h.invalid:22/rules": "ssh://git@h.invalid:22/rules",
        "git@h.invalid:rules.git": "git@h.invalid:rules.git",
    }.items():
        address = read_address(f" {text}\n", "/base")
        assert (address.full, address.shown, address.last_part) == (text, shown, "rules")
    assert "hunter2" not in without_secrets("git:hunter2@h.invalid: Permission denied. See 'https://hunter2@h.invalid'")


def test_a_source_that_hangs_or_a_copy_that_is_damaged_costs_only_that_link(org, repo, memory, monkeypatch):
    from passdown.install.doctor import _links

    memory.notes.add("decision", "Ours stands")
    memory.links.add(org.path)
    folder = repo.store / "links" / "org"
    sound = (copy := folder / "notes.db").read_bytes()
    with closing(sqlite3.connect(copy)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "Ours stands" in (said := repo.told()) and "cannot be read" in said
    for damage in (b"", b"junk" * 999, sound[:9000], sound.replace(b'"constraint","Store', b'"constraint",[Store')):
        copy.write_bytes(damage)
        assert "Ours stands" in (said := told(memory, "start")) and "cannot be read" in said
        assert told(memory, "prompt", text="a timestamp in UTC") == "" and len(memory.search("ours timestamp")) == 1
        assert memory.links.refresh()[0].state == "ok" and RULE in memory.brief().text
    state = json.loads((folder / "state.json").read_text())
    (folder / "state.json").write_text(json.dumps(state | {"refreshed": time.time() - 8 * DAY}))
    assert [(each.status, each.fix) for each in _links(memory.links)] == [("advice", "passdown sync --links")]
    monkeypatch.setattr(source, "ANSWER_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        (folder / "source").write_text(f"http://me:hunter2@127.0.0.1:{silent.getsockname()[1]}/org.git")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert RULE in told(memory, "start")
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):  # the hook never called
            silent.accept()
        (link,) = memory.links.refresh(unattended=True)
    (finding,) = _links(memory.links)
    assert "no answer" in link.problem and finding.status == "problem" and "hunter2" not in f"{link}{finding}"
    assert RULE in memory.brief().text


def test_altered_events_are_refused_and_the_last_copy_is_kept(org, memory):
    memory.links.add(org.path)
    with org.open() as theirs:
        theirs.notes.add("fact", "Honest")
    with org.workspace() as workspace:
        workspace.log.db.run("UPDATE events SET payload = replace(payload, 'Honest', 'Forged')")
    assert "was altered" in memory.links.refresh()[0].problem and texts(memory) == [RULE]


def test_the_background_sync_refreshes_links_and_shares_nothing_unasked(org, repo, home, monkeypatch):
    (home / ".config" / "passdown").mkdir(parents=True)
    (home / ".config" / "passdown" / "config.toml").write_text("auto_sync = true")
    git(repo.path.parent, "init", "-q", "--bare", "hub.git")
    repo.git("remote", "add", "origin", repo.path.parent / "hub.git")
    monkeypatch.setattr(background, "start", lambda _, *arguments: repo.run(*arguments))
    with repo.open() as memory, org.open() as theirs:
        memory.notes.add("fact", "Never synced")
        memory.links.add(org.path)
        theirs.notes.add("fact", "Newer")
        told(memory, "start")
        assert texts(memory) == ["Newer", RULE] and repo.git("ls-remote", "origin") == ""


def test_a_source_written_by_the_release_and_a_project_outside_git(tmp_path, monkeypatch):
    remote, clone = team(tmp_path / "old", 1)
    old = released.ReleasedRepo(clone.path, released.unpack("1.0.0", tmp_path / "release"))
    old.run("note", "constraint", RULE)
    old.run("sync")
    (folder := tmp_path / "plain").mkdir()
    monkeypatch.setenv("PASSDOWN_DIR", str(tmp_path / "elsewhere"))
    with Passdown.open(folder) as memory:
        assert [memory.links.add(source).notes for source in (clone.path, remote.path)] == [1, 1]
        assert memory.storage.sync().problems == [] and memory.brief().text.count(RULE) == 1


def test_both_ends_may_be_on_postgresql(repo, tmp_path, server, monkeypatch):
    monkeypatch.setenv("PASSDOWN_URL", server.url)
    with Repo(tmp_path / "org").open() as theirs, repo.open() as memory:
        rule = theirs.notes.add("constraint", RULE)
        memory.links.add(theirs.project.root)
        assert RULE in memory.brief().text and memory.history.version() == 0
        theirs.forget(rule.id)
        assert memory.storage.sync().problems == [] and repo.holds(RULE) == []


def test_a_project_without_links_loads_none_of_their_code(hooked):
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "one", "source": "startup"})
    loaded = hooked.run("hook", "claude", feed=payload, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "passdown.brief.compose" in loaded and ".link" not in loaded and ".address" not in loaded


def test_search_finds_a_linked_note_by_part_of_a_word_and_above_a_worse_match(memory, org):
    memory.notes.add("fact", "The report's offset is its page number")
    memory.links.add(org.path)
    assert [hit.source for hit in memory.search("timestamp offset")] == ["org", None]
    assert [hit.text for hit in memory.look_up("timesta").written] == [RULE]
