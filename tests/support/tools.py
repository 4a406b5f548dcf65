"""Programs from conda-forge, which .ci/run installs."""

import shutil

from tests.conftest import need
from tests.support.places import ROOT


def tool(name):
    found = shutil.which(name, path=ROOT / ".venv" / "tools" / "bin") or shutil.which(name)
    need(found, f"{name}, on PATH or in .venv/tools")
    return found
