"""Beads' issues, in and out."""

import json

import pytest

from passdown import Conflict, InvalidInput
from testbed.project import Repo
from tests.support.teams import settle, team

DAY = "2026-03-0{}T10:00:00Z".format


def issue(id, *links, day=1, **more):
    usual = {"status": "open", "priority": 2, "issue_type": "task", "created_at": DAY(1), "updated_at": DAY(day)}
    dependencies = [{"issue_id": id, "depends_on_id": target, "type": type} for type, target in links]
    return {"id": id, "title": f"Do {id}", **usual, **({"dependencies": dependencies} if links else {}), **more}


def saved(repo, *issues):
    return repo.write(".beads/issues.jsonl", "".join(json.dumps(each) + "\n" for each in issues))


def by_id(text):
    return {each.get("id"): each for each in map(json.loads, text.splitlines())}


def exported(memory):
    return by_id(dict(memory.storage.render("beads"))["issues.jsonl"])


def ready_in_beads(issues):
    """As `bd ready --help` and its DEPENDENCIES.md have it."""

    def linked(each, type):
        targets = (link["depends_on_id"] for link in each.get("dependencies", ()) if link["type"] == type)
        return [issues[id] for id in targets if id in issues and issues[id]["status"] != "closed"]

    def blocked(each):
        return bool(linked(each, "blocks")) or any(map(blocked, linked(each, "parent-child")))

    return {id: each for id, each in issues.items() if each["status"] == "open" and not blocked(each)}


def test_the_real_file_comes_whole_and_goes_back_as_it_came(unpacked, memory):
    path = unpacked("other-tools") / ".beads/issues.jsonl"
    issues = by_id(path.read_text())
    assert [done.events for done in (*memory.storage.import_files(path), *memory.storage.import_files(path))] == [
        704,
        0,
    ]
    tasks = {task.id: task for task in memory.tasks.list(all=True)}
    assert sum(task.status == "completed" for task in tasks.values()) == 403
    for id, each in issues.items():
        task = tasks[id]
        assert (task.title, task.priority, task.resolution) == (
            each["title"],
            each["priority"],
            each.get("close_reason") or None,
        )
        assert (task.created_at, task.updated_at) == (each["created_at"], each["updated_at"])
        assert (task.parent, task.author) == (each.get("parent", task.parent), each.get("created_by", "imported"))
    unblocked = ready_in_beads(issues)
    work = {id for id, each in unblocked.items() if not each.get("ephemeral")}
    assert {task.id for task in memory.tasks.ready()} == work and len(work) == 13
    assert {task.id for task in memory.tasks.ready(held=True) if issues[task.id]["status"] == "open"} == {*unblocked}
    assert exported(memory) == issues and memory.brief().task is None


def test_every_rule_of_readiness(repo, memory):
    issues = [
        issue(
            "free", ("blocks", "done"), ("blocks", "not-in-the-file"), ("related", "epic"), ("discovered-from", "done")
        ),
        issue("done", status="closed", close_reason="Failed: the API is gone", closed_at=DAY(1)),
        issue("fallback", ("conditional-blocks", "done")),
        issue("unneeded", ("conditional-blocks", "free")),
        issue("epic", ("blocks", "free")),
        issue("epic.1", ("parent-child", "epic")),
        issue("gather", ("waits-for", "epic")),
        issue("abroad", ("blocks", "external:billing:api")),
        issue("soon", defer_until="2999-01-01T00:00:00Z"),
        issue("woken", status="deferred", defer_until=DAY(2)),
        issue("gone", status="tombstone", delete_reason="A duplicate"),
        *(issue(status, status=status) for status in ("in_progress", "hooked", "blocked", "deferred", "in_review")),
        issue("gate", issue_type="gate"),
    ]
    memory.storage.import_files(saved(repo, *issues))
    assert {task.id for task in memory.tasks.ready()} == {"free", "fallback", "woken"}
    assert memory.tasks.get("free").found_in == "done" and memory.tasks.get("gone").status == "dropped"
    assert exported(memory) == {each["id"]: each for each in issues}


def test_comments_memories_and_unknown_fields_are_kept_and_secrets_are_not(repo, memory):
    comment = {"id": 7, "issue_id": "a", "author": "dev", "text": "Only on ARM", "created_at": DAY(2), "mood": "sure"}
    first = issue("a", comments=[comment], design="A queue", acceptance_criteria="- [x] Fast\n- Safe", Colour={"r": 1})
    remembered = {"_type": "memory", "key": "tests", "value": "Run the tests with -race"}
    memory.storage.import_files(saved(repo, remembered, first, issue("b", notes="password=hunter2hunter2")))
    assert {(n.text, n.task, n.author) for n in memory.notes.list(task="a")} == {("Only on ARM", "a", "dev")}
    assert [tuple(each) for each in memory.tasks.get("a").exit_criteria] == [("Fast", True), ("Safe", False)]
    assert (out := exported(memory))["a"] == first and out[None] == remembered and not repo.holds("hunter2")
    assert "-race" in (brief := memory.brief(task="a").text) and "A queue" in brief and "Only on ARM" in brief
    memory.forget(memory.notes.list(task="a")[0].id)
    memory.storage.import_files(".beads")
    assert not repo.holds("Only on ARM")


def test_edits_on_both_sides_meet_and_a_stale_copy_undoes_nothing(repo, memory):
    old = issue("a", ("blocks", "b"), labels=["x"]), issue("b")
    memory.storage.import_files(saved(repo, *old))
    memory.tasks.update("a", priority=0)
    memory.storage.import_files(saved(repo, issue("a", day=2, title="Renamed"), issue("b", day=2, status="closed")))
    assert memory.storage.import_files(saved(repo, *old))[0].events == 0
    task = memory.tasks.get("a")
    assert (task.title, task.priority, task.labels, task.blocked_by) == ("Renamed", 0, [], [])
    memory.claim("a")
    theirs = exported(memory)["a"] | {"title": "Renamed again", "updated_at": "2999-01-01T00:00:00Z"}
    memory.tasks.complete("a")
    memory.storage.import_files(saved(repo, theirs))
    assert (memory.tasks.get("a").title, memory.tasks.get("a").status) == ("Renamed again", "completed")


def test_our_own_tasks_go_out_and_come_back(repo, memory, tmp_path):
    work = memory.tasks.create("auth", "Implement JWT", exit_criteria=["Tests pass"])
    later = memory.tasks.create("keys", "Rotate", later=True, priority=1, labels=["ops"], blocked_by=["auth"])
    gone = memory.tasks.drop(memory.tasks.create("logs", "Tidy", later=True, parent="auth").id, "Not needed")
    memory.tasks.add_decision("auth", "Sign with RS256", "Others verify")
    (path,) = memory.storage.export(tmp_path / "out", "beads")
    memory.storage.import_files(path)
    assert len(memory.notes.list()) == 1 and memory.tasks.get("keys").request == "Rotate"
    with Repo(tmp_path / "other").open() as other:
        other.storage.import_files(path)
        for task in (work, later, gone):
            kept = ("status", "request", "labels", "blocked_by", "parent", "found_in", "resolution", "exit_criteria")
            assert [getattr(other.tasks.get(task.id), name) for name in kept] == [getattr(task, name) for name in kept]
        assert other.notes.list()[0].text == "Decision: Sign with RS256\n\nWhy: Others verify"


def test_two_clones_that_import_one_file_agree(tmp_path):
    _, *clones = team(tmp_path)
    for clone in clones:
        with clone.open() as memory:
            memory.storage.import_files(saved(clone, issue("a", comments=[{"id": 1, "text": "Once"}])))
    settle(*clones)
    assert clones[0].texts() == ["Once"]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"priority": 9}, "priority"),
        ({"id": "../a"}, "plain name"),
        ({"title": ""}, "no `title`"),
        ({"labels": "x"}, "labels"),
        ({"comments": "x"}, "comments"),
        ({"created_at": "01/02/2026"}, "ambiguous"),
    ],
)
def test_a_damaged_issue_is_named_and_nothing_comes(repo, memory, wrong, cause):
    with pytest.raises(InvalidInput, match=f"line 2: .*{cause}"):
        memory.storage.import_files(saved(repo, issue("a"), issue("b") | wrong))
    assert memory.tasks.list(all=True) == []


def test_a_dry_run_shows_what_would_come_and_init_offers_it_until_it_is_taken(backend, repo):
    saved(repo, issue("a"), issue("b", status="closed", comments=[{"text": "Shipped"}]))
    for command in (["import"], ["init", "--harness=claude"]):
        shown = repo.run(*command, "--dry-run").stdout
        assert "would add 2 tasks (1 later, 1 completed); add 1 note (1 fact)" in shown and "Do a" in shown
    assert repo.json("task", "list", "--all") == []
    assert repo.json("init", "--harness=claude", "--yes")["offers"]["beads"]["taken"]
    assert "beads" not in repo.json("init", "--harness=claude")["offers"]
    saved(repo, issue("a", day=2, priority=0))
    assert repo.json("import", "--dry-run")["changed"] == ["a"] and repo.json("task", "ready")[0]["priority"] == 2


def test_an_edit_made_here_still_goes_out_as_newer_after_beads_edits_came_in(repo, memory):
    gate = issue("gate", ("waits-for", "epic"))
    memory.storage.import_files(saved(repo, issue("a"), gate, issue("epic"), issue("kid", ("parent-child", "epic"))))
    memory.tasks.update("a", labels=["mine"])
    memory.tasks.update("gate", blocked_by=["a"])
    memory.storage.import_files(path := saved(repo, issue("a", day=2, priority=0)))
    out = exported(memory)
    assert (out["a"]["labels"], out["a"]["priority"]) == (["mine"], 0) and out["a"]["updated_at"] > DAY(3)
    assert [(link["type"], link["depends_on_id"]) for link in out["gate"]["dependencies"]] == [
        ("waits-for", "epic"),
        ("blocks", "a"),
    ]
    memory.storage.import_files(*memory.storage.export(repo.path / "out", "beads"))
    memory.storage.import_files(path)
    assert memory.tasks.get("a").labels == ["mine"]


def test_an_export_does_not_overwrite_what_only_beads_file_holds(repo, memory):
    memory.storage.import_files(saved(repo, issue("a")))
    before = (path := saved(repo, issue("a"), issue("b"))).read_text()
    with pytest.raises(Conflict, match="import"):
        memory.storage.export(path.parent, "beads")
    memory.storage.import_files(path)
    with pytest.raises(Conflict, match="another folder"):
        memory.storage.export(path.parent, "beads", task="a")
    assert path.read_text() == before
    for priority in (0, 1):  # nor is our own earlier export news
        memory.tasks.update("a", priority=priority)
        memory.storage.export(path.parent, "beads")
        assert by_id(path.read_text())["a"]["priority"] == priority


@pytest.mark.parametrize("missing", ["id", "title"])
def test_a_file_whose_first_issue_is_damaged_is_still_known_as_beads(repo, memory, missing):
    damaged = {key: value for key, value in issue("a").items() if key != missing}
    with pytest.raises(InvalidInput, match=f"line 1: .* has no `{missing}`"):
        memory.storage.import_files(saved(repo, damaged))
