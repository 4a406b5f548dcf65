"""What a linked memory costs a hook: nothing that depends on its source."""

import socket

from bench.hooks import hook, payload
from bench.kit import Row, at_most, medians, timed
from testbed.project import Repo


def run(workshop):
    source = workshop.store(1000)
    alone, linked, hanging = repos = [Repo(workshop.folder / f"links-{name}") for name in ("none", "near", "hanging")]
    for repo in repos:
        with repo.open() as memory:
            for text in workshop.texts(10):
                memory.notes.add("decision", text)
    linking, unchanged = timed(linked.run, "link", source.path), timed(linked.run, "sync")
    hanging.run("link", source.path, "--name", "far")

    def start(n):
        return payload("SessionStart", f"s{n}", source="startup")

    def prompt(n):
        return payload("UserPromptSubmit", prompt=workshop.queries[n][:300])

    with socket.create_server(("127.0.0.1", 0)) as silent:
        (hanging.store / "links" / "far" / "source").write_text(f"git://127.0.0.1:{silent.getsockname()[1]}/far.git")
        refresh = hanging.start("sync", "--links", "--background")
        silent.settimeout(60)
        with silent.accept()[0]:
            starts = medians({repo: hook(repo, start, True) for repo in repos}, 15)
        refresh.communicate()
    prompts = medians({repo: hook(repo, prompt) for repo in (alone, linked)}, 15)
    assert not any((repo.store / "faults.log").exists() for repo in (alone, linked))
    yield at_most("start hook, a link to 1,000 notes against none", starts[linked] / starts[alone], 1.5)
    yield at_most(
        "the same link while its source hangs, against one that answers", starts[hanging] / starts[linked], 1.1
    )
    yield at_most("prompt hook, a link to 1,000 notes against none", prompts[linked] / prompts[alone], 1.5)
    yield Row("`sync` of that link when nothing has changed, against linking it", f"{unchanged / linking:.2f}×")
