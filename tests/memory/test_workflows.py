import json
import random
import re
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown import Conflict, InvalidInput
from passdown.formats.workflows import definitions
from passdown.formats.workflows.specification import extract
from testbed.project import Repo

REQUEST = "Build a recipe website with search, ratings and comments. Use Next.js, Django and Postgres, not MongoDB."


def values(text):
    return {name: found["value"] for name, found in extract(text).items()}


def test_every_real_and_shipped_definition_runs_to_its_end(memory, data):
    for name in [
        *map(str, (data / "workflows" / "workflows").iterdir()),
        *(d.name for d in memory.workflows.definitions()),
    ]:
        workflow = memory.workflows.start(name, REQUEST)
        assert re.fullmatch(r"proj_\d+_\w+", workflow.id)
        while step := workflow.step(workflow.current_step):
            workflow = memory.workflows.step(workflow.id, step.number, skip=step.skippable)
        assert workflow.status == memory.tasks.get(workflow.id).status == "completed"


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (
            "- {step: 1, depends_on: [2]}\n- {step: 2, depends_on: [1]}",
            "line 2: a cycle: step 1 depends on 2 depends on 1",
        ),
        ("- {step: 1}\n- {step: 2, depends_on: [7]}", "line 3: step 2 depends on step 7, which is missing"),
        ("- {step: 1}\n- {step: 1}", "line 3: step 1 is repeated"),
        ("- {step: one}", "line 2: `step` must be a whole number"),
        ("- !!python/object/apply:os.getcwd []", "line 2: not valid YAML"),
        ("- {step: 1}\nsequence:", "`sequence` is given twice"),
        ("  nothing", "needs a list of steps"),
    ],
)
def test_a_bad_definition_is_named_with_its_line(memory, repo, steps, said):
    repo.write(".passdown/workflows/own.yaml", f"sequence:\n{steps}")
    with pytest.raises(InvalidInput, match=said):
        memory.workflows.start("own", "x")


@given(
    lines=st.lists(
        st.sampled_from(
            [
                "sequence:",
                "workflow:",
                "  steps:",
                "- step: 1",
                "  - a",
                "  depends_on: &x [1]",
                "  name: *x",
                "<<: *x",
                "  creates: {a: b}",
                "? [",
                "Sequence: []",
                "steps: 3",
            ]
        ),
        max_size=7,
    )
)
def test_any_yaml_is_read_or_refused_clearly(repo, lines):
    with suppress(InvalidInput):
        assert definitions.load(str(repo.write("f.yaml", "\n".join(lines)))).steps


def test_variables_come_with_their_words_and_can_be_corrected(repo):
    started = repo.json("workflow", "start", "new-project", "--spec", repo.write("spec.md", REQUEST))
    assert started["variables"] == {
        "project_name": "recipe website",
        "project_type": "website",
        "tech_stack": {"frontend": "Next.js", "backend": "Django", "database": "PostgreSQL"},
        "features": ["search", "ratings", "comments"],
        "requirements": [],
        "constraints": ["not MongoDB"],
    }
    assert "Postgres" in started["evidence"]["database"][0]
    changed = repo.json("workflow", "set", started["session_id"], "database=SQLite", "features=a", "features=b")[
        "variables"
    ]
    assert (changed["tech_stack"]["database"], changed["features"]) == ("SQLite", ["a", "b"])


@pytest.mark.parametrize(
    "text",
    [
        "Users go to the page and react quickly.",
        "Go home. Express your interest by spring.",
        "We will not use React or Vue.",
    ],
)
def test_everyday_words_and_refusals_are_no_stack(text):
    assert not values(text).keys() & {"frontend", "backend", "database"}


@given(text=st.text())
def test_any_specification_gives_only_values_with_evidence(text):
    assert all(found["value"] and found["evidence"] for found in extract(f"Build {text}").values())


def test_steps_keep_their_order_their_artifacts_and_pass_them_forward(repo):
    repo.settings("mirror = true")
    with repo.open() as memory:
        flows = memory.workflows
        id = flows.start("new-project", REQUEST).id
        with pytest.raises(Conflict, match="depends on step 1"):
            flows.step(id, 2)
        with pytest.raises(Conflict, match="not optional"):
            flows.step(id, 1, skip=True)
        flows.step(id, 1, [repo.write("project-brief.md", "For home cooks")])
        memory.notes.add("risk", "Ratings can be gamed", task=id)
        status = flows.step(id, 2, [repo.write("draft.md", "Sourdough timers")])
        assert (status.current_step, status.steps_completed, status.steps_ready) == (3, [1, 2], [3, 4])
        kept = f".claude/context/artifacts/session_{id}/02-pm-prd.md"
        assert json.loads((repo.path / ".claude/context/session.json").read_text())["steps_remaining"] == [3, 4, 5, 6]
        assert [(hit.kind, hit.path) for hit in memory.search("sourdough")] == [("artifact", kept)]
        told = repo.told(env={"PASSDOWN_ROLE": "architect"})
        for words in (
            "Project: recipe website",
            "Step: 4 of 6",
            f"Step 2: {kept}",
            "Frontend: Next.js",
            "the PRD (Step 2)",
            "Choose the stack",
            "can be gamed",
            "not MongoDB",
        ):
            assert words in told
        with pytest.raises(Conflict, match="already completed"):
            flows.step(id, 2, [repo.write("prd.md", "Second version")])
        flows.step(id, 2, ["prd.md"], force=True)
        assert [path.read_text() for path in (repo.path / kept).parent.glob("*.replaced")] == ["Sourdough timers"]
        (repo.path / kept).write_text("Tampered")
        (repo.path / kept).with_name("01-analyst-project-brief.md").unlink()
        assert sorted(flows.resume().problems.values()) == ["changed", "missing"]
    assert "[x] 2. Requirements" in repo.run("workflow", "status").stdout


def test_a_step_killed_again_and_again_is_either_done_or_still_to_do(repo):
    steps = "".join(f"- {{step: {n}, agent: a}}\n" for n in range(1, 41))
    id = repo.json("workflow", "start", repo.write("long.yaml", f"sequence:\n{steps}"), "x")["session_id"]
    big, chance, number = repo.write("big.bin", bytes(8 << 20)), random.Random(3), 1
    folder = repo.path / ".claude/context/artifacts" / f"session_{id}"
    for _ in range(12):
        before = set(folder.glob("*"))
        process = repo.start("workflow", "step", id, number, "--artifact", big)
        while process.poll() is None and set(folder.glob("*")) == before:
            time.sleep(0.001)
        time.sleep(chance.random() / 40)
        process.kill()
        process.communicate()
        with repo.open() as memory:
            resumed = memory.workflows.resume(id)
            assert resumed.current_step in (number, number + 1) and not resumed.problems and memory.storage.verify().ok
        number = resumed.current_step
        assert len(resumed.artifacts) == number - 1
    assert repo.json("workflow", "step", id, number, "--artifact", big)["current_step"] == number + 1


def test_render_fills_once_and_leaves_the_rest_alone(memory):
    id = memory.workflows.start("feature", REQUEST).id
    memory.workflows.set(id, {"project_name": "{{database}} [DATABASE] \\1"})
    left = "[DATABASE](http://x) [see][DATABASE] [TODO] [ ] {{user_type}} {{ 7*7 }}"
    rendered = memory.workflows.render(
        "[PROJECT_NAME]|[PROJECT_TYPE]|[FRONTEND_TECH]|[BACKEND_TECH]|{{ database }}|[STEP_NUMBER]/[TOTAL_STEPS]|"
        "[CURRENT_DATE]|" + left
    )
    assert (
        rendered.text
        == f"{{{{database}}}} [DATABASE] \\1|website|Next.js|Django|PostgreSQL|1/5|{time.strftime('%Y-%m-%d')}|{left}"
    )
    assert rendered.unfilled == ["user_type", "7*7"]


def test_real_templates_render_and_the_unfilled_session_is_refused(repo, data):
    repo.run("workflow", "start", "feature", REQUEST)
    done = repo.run("workflow", "render", data / "workflows" / "templates" / "prd.md")
    assert "recipe website" in done.stdout and "{{project_name}}" not in done.stdout and "not filled" in done.stderr
    assert "unfilled template" in repo.refused("import", data / "workflows" / "context" / "session.json")


def test_session_json_in_both_shapes_with_artifacts(memory, repo, tmp_path):
    source = Repo(tmp_path / "source", create=False)
    source.write("artifacts/session_proj_1_a/01-analyst-project-brief.md", "The brief")
    source.write("artifacts/reproduction.md", "Steps")
    made = [{"step": 1, "agent": "analyst", "file": "project-brief.md"}, {"step": 1, "file": "../project/.git/config"}]
    flat = {
        "session_id": "proj_1_a",
        "workflow": "own",
        "variables": {"tech_stack": {"backend": "Go"}},
        "steps_completed": [1],
        "steps_remaining": [2, 3],
        "artifacts_created": made,
    }
    later = {
        "session_id": "proj_2_b",
        "project": {"name": "Shop", "workflow": "bug-fix"},
        "workflow_progress": {"completed_steps": ["1"], "current_step": "2"},
        "artifacts": {"generated": ["artifacts/reproduction.md"]},
        "quality_gates": {"passed": ["lint"]},
    }
    memory.storage.import_files(
        source.write("session.json", json.dumps(flat)), source.write("later.json", json.dumps(later))
    )
    first, second = memory.workflows.resume("proj_1_a"), memory.workflows.resume("proj_2_b")
    assert first.current_step == second.current_step == 2 and second.step.name == "Diagnose" and not second.problems
    assert (repo.path / first.artifacts[0]).read_text() == "The brief" and list(first.problems.values()) == ["missing"]
    (path,) = memory.storage.export(tmp_path / "out", "session.json", task="proj_2_b")
    with Repo(tmp_path / "other").open() as other:
        other.storage.import_files(path)
        assert [s._replace(at=None) for s in other.workflows.status().steps] == [
            s._replace(at=None) for s in memory.workflows.status("proj_2_b").steps
        ]
        assert '"lint"' in next(other.storage.render("session.json"))[1]
