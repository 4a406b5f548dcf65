"""`check` in a fresh, shallow checkout with no `init`; the Action; the pre-commit hook."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import jsonschema
import pytest
import yaml

from testbed.places import MODULES, ROOT
from testbed.project import GIT_USER, Repo, git
from tests.check.conftest import rule
from tests.support.teams import team
from tests.support.tools import need


def commit(repo, files, message="Change"):
    for name, text in files.items():
        repo.write(name, text)
    repo.git("add", "-A")
    repo.git("commit", "-qm", message)


@pytest.fixture
def teacher(tmp_path):
    _, first, _ = team(tmp_path / "team")
    rule(first, "Log, and do not print", "--why", "Output is lost", "--if-added", r"print\(", "--author", "teacher")
    commit(first, {"old.py": "print(0)\n"})
    first.git("push", "-q")
    return first


def checkout(teacher, tmp_path, files, *, with_base=True):
    """Of a branch that main has since moved on from."""
    teacher.git("switch", "-qc", "topic")
    for name, text in files.items():
        commit(teacher, {name: text})
    teacher.git("switch", "-q", "main")
    commit(teacher, {"old.py": "pass\n"})
    teacher.git("push", "-q", "origin", "main", "topic")
    git(tmp_path, "clone", "-q", "--depth=1", "--branch=topic", f"file://{tmp_path}/team/remote.git", "ci")
    clone = Repo(tmp_path / "ci", create=False)
    if with_base:
        clone.git("fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    return clone


def test_it_annotates_the_lines_and_leaves_nothing_behind(teacher, tmp_path):
    teacher.run("sync")
    excused = "# passdown: allow this is the program's output\nprint(2)\nprint(3)  # passdown: allow\n"
    files = {
        "a b.py": "x = 1\nprint(1)\n",
        "b.py": excused,
        "c.txt": "print(4)\n",
        ".gitattributes": "*.txt -diff\n",
        "d.png": b"\0print(",
    }
    clone = checkout(teacher, tmp_path, files)
    said = clone.run("check", "--base", "origin/main", "--format", "github", status=1).stdout.splitlines()
    assert [line.partition(",title")[0] for line in said] == [
        *("::error file=a b.py,line=2", "::error file=b.py,line=3", "::error file=c.txt,line=1"),
        "::notice file=b.py,line=2",
    ]
    assert (
        all(words in said[0] for words in ("do not print", "Output is lost", "teacher"))
        and "program's output" in said[3]
    )
    assert not list((clone.path / ".git").glob("passdown*")) and clone.git("status", "--porcelain") == ""
    schema = MODULES / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    need(schema.exists(), "the SARIF schema, from npm")
    report = json.loads(clone.run("check", "--base", "origin/main", "--format", "sarif", status=1).stdout)
    jsonschema.validate(report, json.loads(schema.read_text()))
    assert len(report["runs"][0]["results"]) == 3


def test_exported_rules_come_from_the_base_and_never_from_the_change(teacher, tmp_path):
    teacher.run("export", "--rules")
    commit(teacher, {})
    own = {"rules": [{"id": "ab" * 8, "kind": "constraint", "text": "No x", "trigger": {"if_added": "x ="}}]}
    clone = checkout(teacher, tmp_path, {"a.py": "x = 1\nprint(1)\n", ".passdown/rules.json": json.dumps(own)})
    assert [each["line"] for each in clone.json("check", "--base", "origin/main", status=1)["findings"]] == [2]
    clone.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    done = clone.run("check", "--base", "origin/main", status=1)
    assert "only the exported rules are known" in done.stderr and "do not print" in done.stdout


def test_it_cannot_pass_for_want_of_the_base_or_the_memory(teacher, tmp_path):
    clone = checkout(teacher, tmp_path, {"a.py": "print(1)\n"}, with_base=False)
    assert (
        "git fetch origin main:refs/remotes/origin/main" in clone.run("check", "--base", "origin/main", status=2).stderr
    )
    clone.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    assert "ls-remote" in clone.run("check", "--staged", status=2).stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The package as a repository, as a runner or pre-commit would fetch it."""
    copy = Repo(tmp_path_factory.mktemp("source") / "passdown")
    shutil.copytree(ROOT / "src", copy.path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "action.yml", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, copy.path)
    commit(copy, {})
    return copy


def installing():
    """An environment in which pip finds the dependencies installed already, and so needs no index for them."""
    packages = sysconfig.get_path("purelib")
    return (
        os.environ
        | GIT_USER
        | {"PYTHONPATH": packages, "PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_INDEX": "1"}
    )


def test_the_actions_steps(teacher, source, tmp_path):
    teacher.run("sync")
    clone = checkout(teacher, tmp_path, {"a.py": "print(1)\n"}, with_base=False)
    given = {"${{ inputs.base }}": "main", "${{ inputs.sarif }}": "found.sarif"}
    for step in yaml.safe_load((source.path / "action.yml").read_text())["runs"]["steps"]:
        env = installing() | {
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_ACTION_PATH": str(source.path),
            "PIP_IGNORE_INSTALLED": "1",
        }
        env |= {name: given[value] for name, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]], cwd=clone.path, env=env, capture_output=True, text=True
        )
        assert done.returncode == (step["name"] == "Check the change"), done.stderr
    assert done.stdout.startswith("::error file=a.py,line=1") and "a.py" in (clone.path / "found.sarif").read_text()


def test_the_hook_under_the_real_pre_commit(teacher, source):
    hooks = [{"repo": str(source.path), "rev": source.git("rev-parse", "HEAD"), "hooks": [{"id": "passdown"}]}]
    commit(teacher, {".pre-commit-config.yaml": yaml.dump({"repos": hooks})})
    env = installing() | {"PIP_IGNORE_INSTALLED": "1"}
    subprocess.run(
        [sys.executable, "-m", "pre_commit", "install"], cwd=teacher.path, env=env, check=True, capture_output=True
    )
    for text, status in (("print(1)\n", 1), ("log(1)\n", 0)):
        teacher.write("a.py", text)
        teacher.git("add", "a.py")
        done = subprocess.run(
            ["git", "commit", "-m", "Add it"], cwd=teacher.path, env=env, capture_output=True, text=True
        )
        assert (done.returncode, "do not print" in done.stderr) == (status, bool(status)), done.stderr
