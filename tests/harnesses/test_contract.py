"""What every harness must do. The toy is installed as another package would be, by an entry point."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.activity.activity import Reply
from passdown.base.project import Project
from passdown.harnesses import registry
from passdown.harnesses.plan import Target
from passdown.harnesses.protocol import Harness
from testbed.project import Repo
from tests.harnesses import toy

HARNESSES = [*map(registry.get, registry.BUILT_IN), toy.Toy()]
every_harness = pytest.mark.parametrize("harness", HARNESSES, ids=lambda harness: harness.key)
ANY = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["command", "id"]), inner, max_size=2),
    max_leaves=4,
)
FIELDS = "tool_input tool_response prompt agent_id effort transcript_path cwd roots session_id error"
TOOLS = st.sampled_from(["Bash", "Edit", "TodoWrite", "apply_patch", "bash", "write_todos", "invoke_agent"])


def install(folder, monkeypatch, target="passdown_toy:Toy"):
    (about := folder / "passdown_toy-1.dist-info").mkdir(parents=True, exist_ok=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: passdown-toy\nVersion: 1\n")
    (about / "entry_points.txt").write_text(f"[{registry.GROUP}]\ntoy = {target}\n")
    shutil.copy(toy.__file__, folder / "passdown_toy.py")
    monkeypatch.setenv("PYTHONPATH", str(folder))


@pytest.fixture(autouse=True)
def toy_installed(tmp_path, monkeypatch):
    install(tmp_path / "site", monkeypatch)


LOCK = "setup.json.lock"  # it stays: another process may be waiting on it


def files(*folders):
    return {
        p: p.read_bytes()
        for f in folders
        for p in f.rglob("*")
        if p.is_file() and ".git" not in p.parts and p.name != LOCK
    }


@every_harness
def test_it_has_the_whole_protocol_and_names_of_its_own(harness):
    members = {*Harness.__annotations__, *(name for name in vars(Harness) if not name.startswith("_"))}
    assert {name for name in members if not hasattr(harness, name)} == set()
    for name in Harness.__annotations__.keys() - {"loading"}:
        assert [getattr(other, name) for other in HARNESSES].count(getattr(harness, name)) == 1


@every_harness
def test_its_samples_are_understood_and_a_reply_reaches_the_model(harness, tmp_path):
    samples = list(harness.samples(str(tmp_path)).values())
    kinds = [harness.parse(payload).kind for payload in samples]
    assert kinds[0] == "start" and {"prompt", "after"} <= set(kinds)
    assert {harness.folder(payload) for payload in samples} == {str(tmp_path)}
    assert "Mind this" in json.dumps(harness.answer(samples[0], Reply("Mind this")))
    assert harness.answer(samples[0], Reply()) == {} and harness.parse({}) is harness.folder({}) is None


@every_harness
@given(odd=st.dictionaries(st.sampled_from(FIELDS.split()), ANY), tool=TOOLS)
def test_any_payload_is_parsed_or_passed_over(harness, odd, tool):
    for sample in harness.samples("/project").values():
        activity = harness.parse(payload := sample | odd | {"tool_name": tool})
        assert isinstance(harness.folder(payload), str | None)
        assert activity is None or all(isinstance(v, str) for v in (activity.text, activity.command, *activity.paths))


@every_harness
def test_on_a_bare_machine_it_finds_nothing(harness, repo):
    assert harness.in_shell({}) is None and not any(harness.in_mcp({}))
    assert list(harness.memories(Project(repo.path))) == []
    assert harness.transcripts() is None or list(harness.transcripts().discover()) == []
    assert all(Path(path).is_absolute() for path in harness.instructions(str(repo.path)))


@every_harness
@pytest.mark.parametrize("shared", [False, True])
def test_it_is_set_up_examined_briefed_and_taken_out(harness, shared, repo, home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    before, init = files(home, repo.path), ("init", "--harness", harness.key, *["--shared"] * shared)
    assert repo.json(*init)["changes"] and repo.json(*init)["changes"] == []
    assert {"check": harness.key, "status": "ok"}.items() <= next(
        finding for finding in repo.json("doctor") if finding["check"] == harness.key
    ).items()
    repo.run("note", "decision", "Sign with RS256")
    start = next(iter(harness.samples(str(repo.path)).values()))
    elsewhere = Repo(tmp_path / "elsewhere")  # the project is the payload's, not the process's
    assert "Sign with RS256" in elsewhere.run("hook", harness.key, feed=json.dumps(start)).stdout
    assert repo.json("reflect")["summaries"] == []
    repo.run("uninstall")
    assert files(home, repo.path) == before


@every_harness
def test_a_shared_plan_names_no_path_and_stays_in_the_project(harness, repo):
    plan = harness.plan(Target(Project(repo.path), ["passdown"], shared=True, team=True))
    assert all(Path(edit.path).is_relative_to(repo.path) for edit in plan.edits)
    assert str(repo.path) not in repr([edit[1:] for edit in plan.edits]) + repr(plan.hook)


def test_the_toy_is_found_signs_its_writes_and_leaves_its_work_to_claude(repo, home):
    (home / ".toy").mkdir()
    (hooks := home / ".toy/hooks.json").write_text('{"hooks": {"hello": [{"command": "/moved/passdown hook toy"}]}}')
    assert "toy" in repo.json("init")["harnesses"] and len(json.loads(hooks.read_text())["hooks"]["hello"]) == 1
    assert repo.json("note", "fact", "From its shell", env={"TOY_CHAT": "1"})["harness"] == "toy-agent"
    assert len(repo.json("log", "--harness", "toy")) == 1
    repo.run("hook", "toy", feed=json.dumps({"on": "saved", "chat": "1", "file": "lexer.py"}))
    assert "toy-agent" in (told := repo.told()) and "lexer.py" in told


def test_a_plugin_that_does_not_load_is_named_and_stops_nothing(repo, tmp_path, monkeypatch):
    repo.run("init", "--harness", "toy", "--harness", "claude")
    install(tmp_path / "site", monkeypatch, "passdown_toy:Missing")
    assert "<passdown>" in repo.told() and "did not load" in repo.run("reflect").stderr
    assert "the harness toy did not load" in repo.run("doctor", status=1).stdout


def test_one_harness_loads_no_other():
    script = "import sys; from passdown.harnesses import registry; registry.get('codex'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "passdown.harnesses.codex" in loaded
    assert not loaded & {"passdown.harnesses.claude", "passdown.harnesses.codex.setup", "importlib.metadata"}


@pytest.mark.parametrize("key", registry.BUILT_IN)
def test_what_the_registry_assumes_so_as_not_to_import_it(key):
    class Everything(dict):
        """An environment with no variable that the registry takes for this harness's."""

        def get(self, name, default=None):
            return default if key in registry.marked_in([name]) else "github_copilot_vscode_agent"

        __getitem__ = get

        def __contains__(self, name):
            return self.get(name) is not None

    harness = registry.get(key)
    assert harness.name.startswith(key) and harness.in_shell(Everything()) is None
    assert ("memories" in harness.parts) == (key in registry.WITH_MEMORIES)
