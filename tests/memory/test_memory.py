"""Tasks, notes and roles."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown import AmbiguousId, Conflict, InvalidInput, NotFound
from passdown.base.secrets import mask


def test_the_full_orchestration(backend, memory):
    tasks = memory.tasks
    id = tasks.create(
        "auth-system", "Implement JWT authentication", exit_criteria=["All tests passing", "Signed with RS256"]
    ).id
    tasks.update(id, context_files=["standards/code-quality.md"], reference_files=["src/auth.middleware.ts"])
    tasks.complete_stage(id, "Stage 0: Context Loading")
    tasks.update(
        id,
        architecture={"boundedContext": "authentication", "module": "@app/auth"},
        context_files=["standards/security.md", "standards/code-quality.md"],
    )
    tasks.add_decision(id, "Separate bounded context for auth", "Core domain")
    tasks.complete_stage(id, "Stage 1: Architecture Analysis")
    assert tasks.get(id).architecture == {"bounded_context": "authentication", "module": "@app/auth"}
    assert tasks.get(id).context_files == ["standards/code-quality.md", "standards/security.md"]
    tasks.complete_stage(id, "Stage 2: Task Planning", ["task.json"])
    tasks.add_file(id, "src/auth/jwt.service.ts")
    tasks.complete_stage(id, "Stage 3: Implementation", ["src/auth/jwt.service.ts"])
    tasks.check(id, "tests")
    with pytest.raises(Conflict, match="Signed with RS256"):
        tasks.complete(id)
    tasks.check(id, 2)
    assert tasks.complete(id).stage_outputs["Stage 2: Task Planning"] == ["task.json"]
    assert tuple(tasks.summary(id)) == (id, "auth-system", "completed", "Stage 3: Implementation", 4, 1, 1, 2, 2)
    assert tasks.list() == [] and tasks.update(id, status="archived").status == "archived"


def test_every_detail_of_a_task_from_the_command_line(repo):
    repo.run(
        "task",
        "create",
        "auth",
        "-",
        "--exit",
        "Tests pass",
        "--story",
        "Log in",
        "--rice-score",
        "80",
        feed="Two\nlines\n",
    )
    repo.run(
        "task",
        "update",
        "auth",
        "--contract",
        "type=api,name=AuthAPI,path=a.ts,status=draft",
        "--adr",
        "id=ADR-1,title=Keys, rotated",
    )
    repo.run(
        "task",
        "update",
        "auth",
        "--contract",
        '{"type": "api", "name": "AuthAPI", "status": "defined"}',
        "--status",
        "blocked",
    )
    repo.run("task", "stage", "auth", "Plan", "plan.md", "--next", "Build")
    repo.run("task", "file", "auth", "a.ts")
    task = repo.json("task", "show", "auth")
    assert (task["request"], task["status"], task["priorities"]) == ("Two\nlines", "blocked", {"rice_score": "80"})
    assert task["contracts"] == [{"type": "api", "name": "AuthAPI", "path": "a.ts", "status": "defined"}]
    assert task["adrs"] == [{"id": "ADR-1", "title": "Keys, rotated"}] and task["exit_criteria"] == [
        {"text": "Tests pass", "done": False}
    ]
    assert repo.json("task", "summary", "auth")["current_stage"] == "Build"
    assert "Tests pass" in repo.refused("task", "complete", "auth")
    assert repo.json("task", "complete", "auth", "--force")["status"] == "completed"


def test_blockers_cycles_and_ready(memory):
    first, second, third = (memory.tasks.create(name, "Do it").id for name in "abc")
    memory.tasks.update(second, blocked_by=[first], parent=first)
    memory.tasks.update(third, blocked_by=[second])
    for change in ({"blocked_by": [third]}, {"blocked_by": [first]}, {"parent": second}):
        with pytest.raises(Conflict, match="cycle"):
            memory.tasks.update(first, **change)
    assert [task.id for task in memory.tasks.ready()] == [first]
    memory.claim(first)
    assert memory.tasks.ready() == []
    assert memory.tasks.complete(first).claim is None and [task.id for task in memory.tasks.ready()] == [second]


def test_a_repeat_adds_nothing_and_a_recurring_failure_reopens(memory):
    first = memory.notes.add("failure", "Login  loops")
    assert memory.notes.add("failure", "Login loops").id == first.id and len(memory.history.log()) == 1
    assert memory.notes.add("failure", "Login loops", role="tester").id != first.id
    memory.notes.resolve(first.id, "Fixed")
    again = memory.notes.add("failure", "Login loops", why="It is back", files=["a.py"])
    assert (again.id, again.status, again.why, again.files) == (first.id, "open", "It is back", ["a.py"])


def test_a_close_decision_is_returned_and_can_then_be_superseded(memory):
    old = memory.notes.add("decision", "Store sessions in Redis")
    assert not memory.notes.add("decision", "Format code with ruff").similar
    new = memory.notes.add("decision", "Store sessions in Postgres")
    assert new.similar == [old.id] and "Redis" in memory.notices[-1]
    assert memory.notes.add("decision", new.text, supersedes=old.id).id == new.id
    assert memory.notes.get(old.id).superseded_by == [new.id] and memory.notes.get(old.id).status == "superseded"


def test_role_memory_appends_replaces_and_clears(backend, memory):
    roles = memory.roles
    roles.save(
        "Data Scientist",
        previous_decisions=[f"Decision {n}" for n in range(60)],
        confirmed_scope=["a", "b"],
        active_files=["x"],
    )
    for n in range(7):
        roles.save("data-scientist", raw=f"Entry {n}", ng_history=[f"NG {n}"])
    loaded = roles.save(
        "data-scientist", confirmed_scope=["b", "c"], active_files=["y"], excluded_scope=["z"], handoff_to="tester"
    )
    assert (
        len(loaded.previous_decisions) == 60
        and loaded.previous_decisions[0] == "Decision 0"
        and len(loaded.ng_history) == 7
    )
    assert (loaded.confirmed_scope, loaded.excluded_scope, loaded.active_files, loaded.handoff_to) == (
        ["b", "c"],
        ["z"],
        ["y"],
        "tester",
    )
    assert loaded.raw_entries == [f"Entry {n}" for n in range(2, 7)]
    assert roles.save("data-scientist", confirmed_scope=[]).confirmed_scope == []
    roles.clear("data-scientist")
    assert not any(roles.load("data-scientist")[2:]) and roles.list() == [] and memory.search("Decision")


def test_a_failure_handed_back_stays_until_it_is_resolved(memory):
    task = memory.tasks.create("auth", "Implement JWT")
    memory.handoff("engineer", "tester", "Ready", task=task.id)
    memory.roles.save("tester", ng_history=["Redirect is broken"], handoff_to="engineer", raw="One failure")
    brief = memory.brief()
    assert (brief.role, brief.task) == ("engineer", task.id)
    assert "Redirect is broken" in brief.text and "Open failures (1)" in brief.text and "Ready" not in brief.text
    memory.notes.resolve(memory.notes.list(kind="failure")[0].id)
    assert "Redirect is broken" not in memory.brief(role="engineer").text


def test_unknown_and_ambiguous_ids_name_the_near_matches(memory):
    one, two = memory.tasks.create("auth-login", "x"), memory.tasks.create("auth-logout", "x")
    note = memory.notes.add("fact", "Something")
    with pytest.raises(AmbiguousId, match=two.id):
        memory.tasks.get("auth")
    with pytest.raises(NotFound, match=one.id):
        memory.tasks.get(one.id.replace("login", "lgoin"))
    with pytest.raises(NotFound, match=note.id):
        memory.show(note.id[:7] + "z")
    for hostile in ("%", "_", "'", "\ud800"):
        with pytest.raises(NotFound):
            memory.show(hostile)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda m: m.notes.add("fact", " \n"), "empty"),
        (lambda m: m.notes.add("fact", "x" * 100_001), "limit is 100,000"),
        (lambda m: m.notes.add("rumour", "x"), "not a kind"),
        (lambda m: m.tasks.create("../x", "x"), "not a path"),
        (lambda m: m.tasks.create("a", "x", colour="red"), "has no colour"),
        (lambda m: m.roles.save("../x", raw="x"), "not a plain name"),
        (lambda m: m.brief(budget=3), "budget"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(memory, call, said):
    with pytest.raises(InvalidInput, match=said):
        call(memory)
    assert memory.history.log() == []


@given(text=st.text(min_size=1).filter(lambda text: text.strip() and not mask(text)[1]))
def test_any_text_survives(memory, text):
    note = memory.notes.add("risk", text, why=text, role=f"r{time.time_ns()}")
    assert memory.notes.get(note.id)[2:4] == (text, text)


def test_personal_notes_follow_the_person_and_stay_out_of_the_project(repo, tmp_path):
    from testbed.project import Repo

    note = repo.json("note", "constraint", "Answer in British English", "--user")
    other = Repo(tmp_path / "other")
    other.run("note", "fact", "English is the project's language")
    assert "personal notes" in (brief := other.run("brief").stdout) and "British English" in brief
    assert [hit["personal"] for hit in other.json("search", "British")] == [True]
    assert "British" not in repo.run("export").stdout + other.run("export").stdout
    assert other.json("resolve", note["id"])["status"] == "resolved" and other.json("notes", "--user") == []
