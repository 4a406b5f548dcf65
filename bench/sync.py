"""A sync costs what is new, not what is there."""

from statistics import median

from bench.kit import at_most, megabytes, timed
from testbed.places import PASSDOWN
from testbed.project import Repo, git


def run(workshop):
    pairs, times = {}, {1000: [], 100_000: []}
    for size in times:
        sender, receiver = workshop.store(size), Repo(workshop.folder / f"receiver-{size}")
        git(workshop.folder, "init", "-q", "--bare", remote := workshop.folder / f"remote-{size}.git")
        pairs[size] = sender, receiver, remote
        sender.run("sync", remote)
        peak = megabytes([PASSDOWN, "sync", remote], cwd=receiver.path)
        assert receiver.json("verify")["events"] > size
    yield at_most("receiving 100,000 events, peak memory", peak, 200, " MB")
    for round in range(9):
        for size, (sender, receiver, remote) in pairs.items():
            with sender.open() as memory:
                for n in range(10):
                    memory.notes.add("fact", f"New in round {round}: {n}")
            received = []
            times[size].append(
                timed(
                    lambda pair=(sender, receiver), at=remote, to=received: to.extend(
                        repo.json("sync", at)["received"] for repo in pair
                    )
                )
            )
            assert received == [0, 10]
    yield at_most(
        "sending and receiving 10 events, at 100,000 against 1,000",
        median(times[100_000]) / median(times[1000]),
        1.5,
        detail=f"{median(times[100_000]):.2f} s",
    )
