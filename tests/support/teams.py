"""Clones of one repository, and a remote between them."""

from testbed.project import Repo, git
from tests.support.states import state_of


def team(folder, size=2):
    origin = Repo(folder / "seed")
    origin.git("clone", "-q", "--bare", ".", folder / "remote.git")
    for n in range(size):
        git(folder, "clone", "-q", "remote.git", f"clone{n}")
    return Repo(folder / "remote.git", create=False), *(Repo(folder / f"clone{n}", create=False) for n in range(size))


def settle(*clones):
    for clone in (*clones, *clones):
        with clone.open() as memory:
            assert not memory.storage.sync().problems
    states = []
    for clone in clones:
        with clone.open() as memory:
            assert memory.storage.verify().ok
            states.append(state_of(memory))
    assert all(state == states[0] for state in states)
    return states[0]
