"""The releases: their wheels, and what was recorded from each."""

import zipfile
from pathlib import Path

from testbed.places import PASSDOWN, ROOT
from testbed.project import Repo

FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = {"1.0.0": "0895ddf", "1.1.0": "be62065"}  # with the commits that the wheels were built from
FILES = FIXTURES / "format-1"
RICH_STORE = FIXTURES / "store-1.1.0.tar.xz"
HOME, PROJECT, PROGRAM = "/HOME", "/PROJECT", "/PROGRAM/passdown"


def names_of(version):
    return FIXTURES / f"passdown-{version}.txt"


def unpack(version, folder):
    """The variables with which `passdown` and `import passdown` are the release."""
    with zipfile.ZipFile(FIXTURES / f"passdown-{version}-py3-none-any.whl") as wheel:
        wheel.extractall(folder)
    return {"PYTHONPATH": str(folder)}


def placed(text, repo):
    return text.replace(PROJECT, str(repo.path)).replace(HOME, str(Path.home())).replace(PROGRAM, PASSDOWN)


def shown_of_rich_store(repo):
    """What a user can see of the past, the inbox and the links."""
    return {
        "notes": repo.json("notes", "--all"),
        "past": {name: value for name, value in repo.json("past").items() if name != "bytes"},
        "items": [repo.json("show", id) for id in ("rounding", "retries", "docs/adr/0001-ledger.md")],
        "inbox": [each for each in repo.json("inbox", "--all") if each["basis"] != "reflection"],
        "lessons": {each["id"]: each["status"] for each in repo.json("lesson", "list", "--all")},
        "links": [[each["name"], each["notes"]] for each in repo.json("link")["links"]],
        "linked": [hit["text"] for hit in repo.json("search", "licence")],
    }


class ReleasedRepo(Repo):
    """A clone whose owner has not upgraded."""

    forked = None

    def __init__(self, path, variables):
        super().__init__(path, create=False)
        self._variables = variables

    def start(self, *arguments, env=None):
        return super().start(*arguments, env=self._variables | (env or {}))
