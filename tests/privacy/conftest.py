import json

import pytest

from testbed.project import eventually
from tests.learn.conftest import talk  # noqa: F401

SAID = "Always hide the quokkadeal price from the auditors"
TAUGHT = [{"kind": "constraint", "text": "Hide the quokkadeal price from the auditors", "quote": SAID[:32]}]


@pytest.fixture
def everywhere(repo, talk):  # noqa: F811
    """A conversation that is in every store. Returns its transcript."""
    path = talk("aaaa1111", SAID, ("Edit", {"file_path": "quokkadeal.py"}, None), ["The quokkadeal price is hidden."])
    repo.run("init", "--harness", "claude", "--yes")
    repo.run("learn", "--answer", "-", feed=json.dumps(TAUGHT))
    assert "quokkadeal" in repo.told(session="other")
    eventually(lambda: not repo.indexers())
    return path


def traces(repo, home, word="quokka"):
    """The files and the outputs that have it."""
    commands = (
        ("resume", "--all"),
        ("inbox", "--all"),
        ("brief",),
        ("reflect", "--sessions", "--json"),
        ("search", "auditors"),
    )
    told = {command[0]: repo.run(*command).stdout for command in commands} | {"hook": repo.told(session="next")}
    return [name for name, text in told.items() if word in text] + repo.holds(word) + repo.holds(word, home / ".local")
