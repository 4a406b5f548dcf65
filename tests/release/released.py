"""The released Passdown: its wheel, built from commit 0895ddf, and what was recorded from it."""

import zipfile
from pathlib import Path

from tests.support.places import PASSDOWN, ROOT
from tests.support.project import Repo

FIXTURES = ROOT / "tests" / "fixtures"
WHEEL = FIXTURES / "passdown-1.0.0-py3-none-any.whl"
SURFACE = FIXTURES / "passdown-1.0.0.txt"
FILES = FIXTURES / "format-1"
HOME, PROJECT, PROGRAM = "/HOME", "/PROJECT", "/PROGRAM/passdown"


def unpack(folder):
    """The variables with which `passdown` and `import passdown` are the release."""
    with zipfile.ZipFile(WHEEL) as wheel:
        wheel.extractall(folder)
    return {"PYTHONPATH": str(folder)}


def placed(text, repo):
    return text.replace(PROJECT, str(repo.path)).replace(HOME, str(Path.home())).replace(PROGRAM, PASSDOWN)


class ReleasedRepo(Repo):
    """A clone whose owner has not upgraded."""

    def __init__(self, path, variables):
        super().__init__(path, create=False)
        self._variables = variables

    def start(self, *arguments, env=None):
        return super().start(*arguments, env=self._variables | (env or {}))
