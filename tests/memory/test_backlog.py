"""Tasks that are not started."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from passdown import Conflict, InvalidInput
from passdown.live.callers import Origin
from passdown.mcp import call, inputs
from passdown.mcp.tools import TOOLS
from tests.support.teams import settle, team


def names(tasks):
    return [task.feature for task in tasks]


def test_a_follow_up_is_never_adopted_and_knows_where_it_was_found(repo, memory):
    alone = memory.tasks.create("tidy", "Tidy the logs", later=True)
    brief = memory.brief()
    assert (alone.status, alone.found_in, brief.task) == ("later", None, None)
    assert "task next" in brief.text and "Tidy" not in brief.text
    repo.git("switch", "-qc", "auth")
    work = memory.tasks.create("auth", "Implement JWT")
    found = repo.json("task", "create", "keys", "Rotate the keys", "--later", "--priority", "P1", "--label", "security")
    assert (found["found_in"], found["priority"], found["labels"]) == (work.id, 1, ["security"])
    assert (brief := memory.brief()).task == work.id and f'later as {found["id"]}, not part of this: "Rot' in brief.text
    repo.git("switch", "-qc", "keys", "main")
    repo.run("task", "next", "--author", "another")
    repo.git("switch", "-q", "auth")
    with repo.open() as again:
        assert again.tasks.get("keys").branches == ["keys"] and again.brief().task == work.id
        assert names(again.tasks.list()) == ["keys", "auth", "tidy"] and again.status().backlog == 1


def test_ready_is_by_priority_and_says_what_the_rest_wait_for(memory):
    add = lambda name, **details: memory.tasks.create(name, name, later=True, **details)  # noqa: E731
    add("old"), add("new"), add("low", priority=4, labels=["ui"]), add("top", priority=0)
    memory.tasks.create("started", "Without a claim")
    add("epic", blocked_by=["low"]), add("part", parent="epic", priority=0), add("piece", parent="part", priority=0)
    add("held", hold="Legal must agree"), add("spring", not_before="1 May 2999"), add("due", not_before="2001-01-01")
    assert names(memory.tasks.ready()) == ["top", "started", "old", "new", "due", "low"]
    assert names(memory.tasks.ready(label="ui")) == names(memory.tasks.list(label="ui")) == ["low"]
    waits = {task.feature: obstacle for task, obstacle in memory.tasks.backlog() if obstacle}
    assert waits.keys() == {"epic", "part", "piece", "held", "spring"} and "held" in names(
        memory.tasks.ready(held=True)
    )
    assert waits["piece"].startswith("part of epic-") and waits["spring"] == "not before 2999-05-01"
    assert memory.tasks.drop("low", "The page is gone").resolution == "The page is gone"
    taken = iter(memory.claim_next, None)
    assert names(taken) == ["top", "part", "piece", "old", "new", "epic", "due"]
    assert memory.claim("held").hold is None


def test_a_task_goes_back_when_released_and_is_taken_again_when_its_lease_lapses(memory):
    task = memory.tasks.create("keys", "Rotate the keys", later=True, found_in="")
    assert memory.claim_next().status == "in_progress" and memory.release("keys").status == "later"
    with memory.acting(Origin({"author": "first"})):
        memory.claim_next(minutes=1e-5)
    time.sleep(0.005)
    assert memory.claim_next().id == task.id and memory.claim_next() is None
    assert memory.tasks.update("keys", status="later").claim is None
    assert "claim keys-" in memory.brief(task="keys").text
    memory.tasks.update("keys", status="in_progress")
    assert memory.claim_next() is None


def test_dropping_needs_a_reason_and_can_be_undone(repo, memory):
    memory.tasks.create("keys", "Rotate the keys", later=True)
    repo.run("task", "drop", "keys", status=2)
    assert "dropped, The provider does" in repo.run("task", "drop", "keys", "The provider does").stdout
    assert memory.tasks.list() == [] and "Closed because" in memory.brief(task="keys").text
    with pytest.raises(Conflict, match="dropped"):
        memory.claim("keys")
    memory.tasks.update("keys", status="later")
    assert memory.tasks.complete("keys").resolution is None
    with pytest.raises(Conflict, match="completed"):
        memory.tasks.drop("keys", "Too late")
    for wrong in (5, -1, "high", True, 1.5):
        with pytest.raises(InvalidInput, match="from 0"):
            memory.tasks.update("keys", priority=wrong)


@pytest.mark.crowded
def test_eight_agents_drain_a_queue_and_no_task_is_taken_twice(backend, repo, memory):
    filed = {memory.tasks.create(f"job{n}", "Do it", later=True, priority=n % 5).id for n in range(40)}

    def drain(n):
        with repo.open() as own, own.acting(Origin({"author": f"agent{n}"})):
            return [own.tasks.complete(task.id).id for task in iter(own.claim_next, None)]

    with ThreadPoolExecutor(8) as pool:
        taken = [id for ids in pool.map(drain, range(8)) for id in ids]
    assert sorted(taken) == sorted(filed) and "no task in the backlog" in repo.refused("task", "next")


def test_a_claim_made_apart_does_not_reopen_a_completed_task(tmp_path):
    _, one, two = team(tmp_path)
    with one.open() as memory:
        memory.tasks.create("keys", "Rotate the keys", later=True, labels=["a"])
    settle(one, two)
    with one.open() as first, two.open() as second:
        first.tasks.complete(first.claim_next().id)
        second.tasks.update(second.claim_next().id, labels=["b"], unlabel=["a"])
        settle(one, two)
        assert [(task.status, task.labels) for task in second.tasks.list(all=True)] == [("completed", ["b"])]


def test_through_mcp(memory):
    def task(**arguments):
        return call(memory, "task", arguments, {}, {})[0]

    task(action="create", id="keys", text="Rotate", fields={"later": True, "priority": 3, "labels": ["ops"]})
    task(action="create", id="logs", text="Tidy", fields={"later": True, "priority": "P1"})
    assert [each["priority"] for each in json.loads(task(action="ready"))["tasks"]] == [1, 3]
    assert json.loads(task(action="next", fields={"labels": ["ops"]}))["request"] == "Rotate"
    assert json.loads(task(action="drop", id="logs", text="Not needed"))["status"] == "dropped"
    assert task(action="next") == "No task in the backlog is ready."


def test_a_parent_that_waits_for_its_parts_does_not_hold_them_up(memory):
    tasks = memory.tasks
    for name, parent in (("epic", None), ("part", "epic"), ("piece", "part"), ("other", None)):
        tasks.create(name, "Do it", later=True, parent=parent)
    tasks.update("epic", blocked_by=["part", "piece"])
    assert names(tasks.ready()) == ["part", "piece", "other"]
    tasks.update("epic", blocked_by=["other"])
    assert names(tasks.ready()) == ["other"]


def test_a_title_alone_labels_with_commas_and_the_wrong_word_for_later(memory):
    token = "ghp_" + "a1B2" * 9
    made = memory.tasks.create(f"Revoke {token} in ci/deploy.yml", later=True, labels=["ops, ci", "x"])
    assert (made.title, made.labels) == ("Revoke [masked] in ci/deploy.yml", ["ops", "ci", "x"])
    assert "a1b2" not in made.id + made.feature
    assert memory.tasks.update(made.id, unlabel=["ops,x"]).labels == ["ci"]
    with pytest.raises(InvalidInput, match="request"):
        memory.tasks.create("started")
    with pytest.raises(InvalidInput, match="with `later` true"):
        memory.tasks.create("keys", "Rotate", status="later")


def test_a_brief_says_which_open_tasks_are_not_free(memory):
    for name in ("free", "held", "taken"):
        memory.tasks.create(name, f"The {name} one", hold="Legal is looking" * (name == "held"))
    with memory.acting(Origin({"author": "another"})):
        memory.claim("taken")
    text = memory.brief().text
    assert 'free one"\n' in text and 'held one" (on hold)' in text and 'taken one" (claimed by another' in text


def test_whoever_takes_a_task_learns_of_its_notes(repo, memory):
    for name in ("keys", "logs"):
        memory.tasks.create(name, "Do it", later=True)
        memory.notes.add("fact", f"The {name} are in the vault", task=name)
    assert "The keys are in the vault" in repo.run("task", "next").stdout
    assert "It has notes" in TOOLS["task"].run(memory, inputs.Task("next"))


def test_a_task_that_another_took_from_the_backlog_or_that_is_on_hold_is_not_adopted(memory):
    memory.tasks.create("keys", "Rotate the keys", later=True)
    with memory.acting(Origin({"author": "another"})):
        task = memory.claim_next()
    assert (brief := memory.brief()).task is None and "claimed by another" in brief.text
    memory.tasks.update("keys", status="in_progress", hold="Legal must agree")
    assert memory.brief().task is None
    memory.tasks.update("keys", hold="")
    assert memory.brief().task == task.id
