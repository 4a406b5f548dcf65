"""The walk goes on from where it stopped, and ends with what one whole reading gives."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passdown.harnesses.claude import reader
from passdown.harnesses.transcript import lines
from passdown.past.talk import from_body
from passdown.store.past import PastFile
from testbed.project import Repo
from tests.support.transcripts import lines_of, save

STEPS = [
    "Make the exporter handle nulls",
    "No, keep the old column order",
    ["I changed the exporter."],
    ["The cause was a missing driver; installing it fixed that."],
    ("Edit", {"file_path": "export.py"}, None),
    ("Bash", {"command": "pytest"}, "Exit code 1\nOperationalError: could not connect to the warehouse"),
    ("Bash", {"command": "pytest"}, None),
    ("TodoWrite", {"todos": [{"content": "Document it", "status": "pending"}]}, None),
]


def kept(repo):
    past = PastFile(str(repo.store / "past.db"), 1)
    try:
        return {
            row.id: (from_body(past.body(row.n)), past.get(f"marks of {row.id}")) for row in past.newest("conversation")
        }
    finally:
        past.close()


def afresh(repo):
    repo.delete("past.db*")
    with repo.open() as memory:
        memory.past.update()
    return kept(repo)


@settings(max_examples=25)
@given(st.lists(st.sampled_from(STEPS), min_size=4, max_size=20), st.sets(st.integers(1, 30), max_size=6))
def test_any_growth_gives_what_one_reading_gives(tmp_path_factory, home, steps, cuts):
    repo = Repo(tmp_path_factory.mktemp("growing") / "project")
    whole = lines_of("aaaa1111", repo.path, STEPS[0], *steps)
    with repo.open() as memory:
        memory.setup.init(["cursor"])
        for cut in (*sorted(cuts), None):
            save(home, "aaaa1111", whole[:cut])
            memory.past.update()
    assert kept(repo) == afresh(repo)


@pytest.fixture
def long(repo, memory, home):
    turns = [step for n in range(50) for step in (f"Fix the rounding in module {n}", STEPS[6], [f"Fixed {n}."])]
    whole = lines_of("aaaa1111", repo.path, *turns)
    save(home, "aaaa1111", whole[:-4])
    memory.setup.init(["cursor"])
    return whole


def test_one_more_turn_reads_only_the_last_two(long, memory, home, monkeypatch):
    read = []
    monkeypatch.setattr(reader, "lines", lambda *given: (read.append(line[0]) or line for line in lines(*given)))
    save(home, "aaaa1111", long)
    memory.past.update()
    assert read == list(range(len(long) - 7, len(long) + 1)) and memory.search("module 49")


def test_a_rewritten_transcript_is_read_whole(long, repo, memory, home):
    save(home, "aaaa1111", json.loads(json.dumps(long).replace("rounding", "printing")))
    memory.past.update()
    assert "rounding" not in str(kept(repo)) and kept(repo) == afresh(repo)
