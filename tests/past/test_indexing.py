"""What is indexed, and how the index follows the repository and the transcripts."""

import shutil

import pytest

from passdown.code import symbols
from passdown.past import archive
from passdown.past.index import commits, documents
from testbed.project import Repo, eventually
from tests.past.conftest import CODE, ROUNDING, RULE, at_prompt, ids, start
from tests.support.transcripts import lines_of, save


def test_init_says_what_it_found_and_keeps(repo, commit, talk):
    commit(RULE, {"pay/rounding.py": "x"})
    talk("earlier", *ROUNDING)
    repo.write("docs/adr/0001-queue.md", "# Use a queue\n\nStatus: accepted\n")
    said = " ".join(start(repo).split())
    assert "Indexed 2 commits, 1 conversation and 1 decision document" in said
    assert "for 365 days" in said and "one vendor's model may be sent to another's" in said
    assert repo.json("past").items() >= {"off": None, "commits": 2, "conversations": 1, "waiting": 0}.items()


def test_an_existing_project_gets_no_past_until_init(hooked, talk):
    talk("earlier", *ROUNDING)
    hooked.told()
    assert "passdown init" in hooked.run("past").stdout and at_prompt(hooked) == ""
    assert "passdown init" in hooked.run("search", "ledger", "--kind", "commit").stderr
    hooked.run("init", "--dry-run")
    assert not list(hooked.store.glob("past*"))


def test_the_newest_come_first_and_the_rest_follows_in_the_background(repo, commit, memory, monkeypatch):
    made = [commit(f"Step {n} of the widget", {"a.py": str(n)}) for n in range(4)]
    monkeypatch.setattr(commits, "_BATCH", 2)
    monkeypatch.setattr(archive, "FIRST_SECONDS", 0)
    progress = []
    with monkeypatch.context() as alone:
        alone.setattr("passdown.base.background.start", lambda *_: progress.append("rest"))
        first = memory.setup.init(["claude"], progress=lambda *counts: progress.append(counts)).past
    assert (first.commits, first.waiting, progress) == (2, 3, [(2, 5), "rest"])
    assert set(ids(repo, "widget")) == set(made[2:]) and repo.json("past")["commits"] == 5


def test_hooks_keep_it_current_and_leave_no_process(repo, commit, talk):
    start(repo)
    made = commit(RULE, {"pay/rounding.py": "x"})
    talk("earlier", *ROUNDING)
    for session in "abc":
        repo.hook("Stop", session)
    eventually(lambda: set(ids(repo, "ledger")) == {made, "earlier"})
    eventually(lambda: not repo.indexers())
    assert not (repo.store / "faults.log").exists()


def test_amends_rebases_and_squash_merges_leave_one_true_copy(repo, commit):
    commit("Add the parser", {"parser.py": "1"})
    repo.git("checkout", "-qb", "spike")
    commit(RULE.replace("2.12.", "2.13."), {"pay/rounding.py": "x"})
    start(repo)
    repo.git("commit", "-q", "--amend", "-m", RULE)
    repo.git("checkout", "-q", "main")
    commit("Mend the parser", {"parser.py": "2"})
    repo.git("rebase", "-q", "main", "spike")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    repo.run("past")
    assert ids(repo, "ledger") == [repo.git("rev-parse", "spike")] and "must be 2.12." in at_prompt(repo)
    repo.git("checkout", "-q", "main")
    assert at_prompt(repo, session="on-main") == "" and repo.json("search", "ledger")[0]["status"] == "only on spike"
    repo.git("merge", "-q", "--squash", "spike")
    squashed = commit(RULE, {})
    repo.run("past")
    assert at_prompt(repo, session="squashed").count("must be 2.12.") == 1 and len(ids(repo, "ledger")) == 1
    repo.git("branch", "-qD", "spike")
    assert repo.json("past")["commits"] == 4 and ids(repo, "ledger") == [squashed]


def test_a_shallow_clone_blames_nothing_on_its_first_commit_and_may_be_deepened(repo, commit, tmp_path):
    rule = commit(RULE, {"pay/rounding.py": "x"})
    edge = commit("Add a page, because users must have help and keep asking for it", {"help.md": "x"})
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
    start(clone := Repo(tmp_path / "shallow", create=False))
    assert clone.json("why", "pay/rounding.py")["past"] == [] and ids(clone, "help") == [edge]
    clone.git("fetch", "-q", "--unshallow")
    clone.run("past")
    assert [[item["id"] for item in clone.json("why", p)["past"]] for p in ("pay/rounding.py", "help.md")] == [
        [rule],
        [edge],
    ]


@pytest.mark.parametrize("filter", ["blob:none", "tree:0"])
def test_a_partial_clone_is_indexed_and_nothing_is_fetched(filter, repo, commit, tmp_path):
    commit("Add it", {"pay/rounding.py": CODE.format(1, 1)})
    rule = commit(RULE, {"pay/rounding.py": CODE.format(2, 1)})
    commit("Move and change it", {"pay/rounding.py": None, "pay/money.py": CODE.format(2, 3)})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", f"--filter={filter}", repo.path.as_uri(), tmp_path / "partial")
    clone = Repo(tmp_path / "partial", create=False)
    before = clone.git("count-objects", "-v")
    start(clone)
    clone.run("why", "pay/money.py:5")
    assert ids(clone, "ledger") == [rule] and clone.git("count-objects", "-v") == before


def test_an_empty_repository_a_submodule_and_no_git_at_all(repo, commit, tmp_path, talk):
    for name in ("empty", "plain"):
        (tmp_path / name).mkdir()
    (empty := Repo(tmp_path / "empty", create=False)).git("init", "-q")
    (plain := Repo(tmp_path / "plain", create=False)).write("DECISIONS.md", "# Decisions\n\nUse a queue.")
    assert "Indexed nothing" in start(empty) and "empty so far" in empty.told()
    assert "Indexed 1 decision document" in start(plain)
    commit(RULE, {"a.py": "x"}, library := Repo(tmp_path / "library"))
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
    pinned = commit("Pin the library", {})
    talk("inside", *ROUNDING, folder=repo.path / "lib")
    talk("nested", *ROUNDING, folder=Repo(repo.path / "another-project").path)
    start(repo)
    assert ids(repo, "ledger") == ["inside"] and repo.json("why", "lib")["past"][0]["id"] == pinned


def test_the_users_git_settings_and_odd_commits_change_nothing(repo, commit):
    settings = {"diff.noprefix": "true", "color.ui": "always", "log.showSignature": "true", "format.pretty": "oneline"}
    for name, value in (
        settings | {"diff.external": "false", "log.showRoot": "false", "diff.renames": "copies"}
    ).items():
        repo.git("config", name, value)
    commit("Add it", {"pay/röund ing.py": CODE.format(1, 1), "a\nb": "x", "f" * 40: b"\0\xff"})
    rule = commit(f"{RULE}\n\x1e\n{'a' * 40}\nM", {"pay/röund ing.py": CODE.format(2, 1)})
    start(repo)
    assert repo.json("why", "pay/röund ing.py:round_cents")["past"][0]["id"] == rule
    assert rule not in [item["id"] for item in repo.json("why", "pay/röund ing.py:add_tax")["past"]]


def test_only_what_people_and_agents_said_is_kept(repo, talk, home):
    failing = "Exit code 1\nDROP progress\nfatal: KEEP cannot lock the ref"
    lines = lines_of(
        "only",
        repo.path,
        "KEEP prompt with API_KEY=DROP12345678 <passdown>DROP brief</passdown> <system-reminder>DROP</system-reminder>",
        ["KEEP prose\n```python\n" + "DROP = 1\n" * 9 + "```"],
        ("ExitPlanMode", {"plan": "KEEP plan"}, None),
        ("Write", {"file_path": f"{repo.path}/KEEP.py", "content": "DROP"}, None),
        ("Write", {"file_path": "/elsewhere/DROP.py", "content": "DROP"}, None),
        ("Bash", {"command": "git fetch DROP"}, failing),
        ("Edit", {"file_path": "a"}, "The user doesn't want to proceed. To tell you how, the user said:\nKEEP refusal"),
        "remember: DROP, since it is a note",
        "<local-command-stdout>DROP</local-command-stdout>",
    )
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "KEEP typed meanwhile"}
    save(home, "only", [*lines, {"type": "attachment", "attachment": queued}])
    talk("foreign", "DROP another project", folder=repo.path.with_name("project-two"))
    start(repo)
    assert repo.json("show", "only")["text"].count("KEEP") == 7
    assert not repo.holds("DROP") and not repo.holds("drop")


def test_conversations_outlive_their_transcripts_and_worktrees_but_not_their_days(repo, talk, commit, tmp_path, home):
    commit("Add it", {"pay/rounding.py": "x"})
    for name in ("seen", "unseen"):
        repo.git("worktree", "add", "-q", tmp_path / name, "-b", f"fix-{name}")
    repo.git("worktree", "remove", tmp_path / "unseen")
    for name, branch in (("unseen", "fix-unseen"), ("stranger", "theirs")):
        edit = ("Edit", {"file_path": f"{tmp_path / name}/pay/rounding.py"}, None)
        save(home, name, [line | {"gitBranch": branch} for line in lines_of(name, tmp_path / name, *ROUNDING, edit)])
    talk("ancient", *ROUNDING, days_ago=400)
    start(repo)
    repo.git("worktree", "remove", tmp_path / "seen")
    talk("seen", *ROUNDING, folder=tmp_path / "seen", days_ago=20)
    repo.run("past")
    shutil.rmtree(home / ".claude/projects")
    assert repo.json("past")["conversations"] == 2 and set(ids(repo, "ledger")) == {"seen", "unseen"}
    assert repo.json("show", "unseen")["files"] == ["pay/rounding.py"]
    repo.settings("past_days = 10")
    assert ids(repo, "ledger") == ["unseen"] and repo.json("past")["conversations"] == 1


def test_a_damaged_or_deleted_index_costs_no_note_and_is_made_again(repo, commit):
    rule = commit(RULE, {"a.py": "x"})
    start(repo)
    repo.run("note", "fact", "The ledger closes monthly")
    repo.delete("past.db-*")
    (repo.store / "past.db").write_bytes(b"junk" * 3000)
    assert "closes monthly" in repo.run("search", "ledger").stdout and at_prompt(repo) == ""
    assert "closes monthly" in repo.told()
    eventually(lambda: rule in ids(repo, "ledger") and not repo.indexers())
    repo.delete("past.db*")
    eventually(lambda: rule in ids(repo, "ledger"))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("# T\n\n## Status\n\nAccepted\n\n## Context\nIt was replaced by nothing", "accepted"),
        ("# T\n\n## Status\n\nAccepted\n\nSuperseded by [2. New](0002-new.md)\n\n## Context", "superseded"),
        ('---\nstatus: "rejected"\n---\n# T', "rejected"),
        ("# T\n\n* **STATUS:** Proposed", "proposed"),
        ("# T\n\n| Status | Deprecated |", "deprecated"),
        ("T\n=====\n\nStatus\n------\n\nApproved", "accepted"),
        ("# T\n\nStatus: Accepted, supersedes ADR-1", "accepted"),
        ("# T\n\nStatus codes are a concern", None),
    ],
)
def test_a_documents_status(text, status):
    assert documents.status_of(text)[0] == status


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("class A:\n    async def pay(self):\n        if x:\n            HERE", "pay"),
        ("def pay(\n    a,\n) -> int:\n    HERE", "pay"),
        ("func (s *Store) Pay(a int) error {\n\tHERE\n}", "Pay"),
        ("pub(crate) fn pay<T>(a: T) {\n    HERE\n}", "pay"),
        ("export const pay = async (a) => {\n  HERE\n}", "pay"),
        ("class A {\n  pay(a) {\n    if (a) {\n      HERE", "pay"),
        ("static int *pay(struct a *b)\r\n{\r\n  HERE;\r\n}", "pay"),
        ("class A {\n    public List<B> pay(int a) {\n        HERE", "pay"),
        ("class A\n  def pay\n    HERE\n  end", "pay"),
        ("def pay():\n    pass\n\nMAX_TRIES = HERE", "MAX_TRIES"),
        ("def pay():\n    pass\n\nimport HERE", None),
    ],
)
def test_the_function_that_an_edit_lies_in(code, name):
    assert symbols.around(code, ["HERE"]) == [name] * bool(name)
