import subprocess

import yaml

from testbed.places import ROOT
from tests.support.tools import tool


def test_the_github_workflow_is_valid_and_covers_three_systems():
    path = ROOT / ".github" / "workflows" / "test.yml"
    done = subprocess.run([tool("actionlint"), path], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
    job = yaml.safe_load(path.read_text("utf-8"))["jobs"]["test"]
    assert {name.partition("-")[0] for name in job["strategy"]["matrix"]["os"]} == {"ubuntu", "macos", "windows"}
    named = [word for step in job["steps"] for word in step.get("run", "").split() if word.startswith("tests/")]
    assert named and all((ROOT / word).exists() for word in named)
