"""Importing Beads' issues costs what the file holds, and the backlog does not slow a start."""

import json

from bench.kit import Row, at_most, medians, needs, read_lines, timed
from testbed import places
from testbed.project import Repo


def _copies(issues, size):
    """The real issues again and again, each time under other ids and with their links."""
    for n in range(size):
        issue, prefix = issues[n % len(issues)], f"c{n // len(issues)}-"
        links = [link | {"depends_on_id": prefix + link["depends_on_id"]} for link in issue.get("dependencies", ())]
        yield issue | {"dependencies": links} | {key: prefix + issue[key] for key in ("id", "parent") if key in issue}


def run(workshop):
    needs(places.DATA / "other-tools.tar.xz")
    issues = read_lines(places.unpack("other-tools", workshop.folder) / ".beads/issues.jsonl")
    repos, seconds = {}, {}
    for size in (7000, 70_000):
        repo = repos[size] = Repo(workshop.folder / f"beads-{size}")
        path = repo.write("issues.jsonl", "".join(json.dumps(issue) + "\n" for issue in _copies(issues, size)))
        seconds[size] = timed(repo.run, "import", path)
    detail = f"{seconds[70_000]:.0f} s"
    yield at_most("importing 70,000 Beads issues against 7,000", seconds[70_000] / seconds[7000], 12, detail=detail)
    actions = {
        "a start hook": lambda repo, n: repo.told(session=f"s{n}"),
        "`task next`": lambda repo, _: repo.run("task", "next"),
    }
    for name, action in actions.items():
        times = medians({size: lambda n, repo=repo, do=action: do(repo, n) for size, repo in repos.items()}, 7)
        yield Row(f"{name} among them", f"{times[70_000] / times[7000]:.2f}× ({times[70_000]:.2f} s)")
