"""Programs from conda-forge, which .ci/run installs."""

import shutil

from testbed.places import ROOT
from tests.conftest import need


def tool(name):
    found = shutil.which(name, path=ROOT / ".venv" / "tools" / "bin") or shutil.which(name)
    need(found, f"{name}, on PATH or in .venv/tools")
    return found
