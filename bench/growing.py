"""The index's update after one more turn of a long conversation, against its first reading."""

import json
import re
from statistics import median

from bench.kit import at_most, own_home, process, read_lines, timed
from passdown.base.clock import stamp
from testbed.places import DATA, PASSDOWN
from testbed.project import Repo

_SIZE, _SESSION = 26 << 20, "11111111-1111-4111-8111-111111111111"


def _turn(repo, n, prompt, answer):
    call = {"type": "tool_use", "id": f"t{n}", "name": "Bash", "input": {"command": f"pytest tests/test_{n}.py"}}
    result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": "tests/test_x.py::test_case PASSED\n" * 150}
    said = [
        ("user", prompt),
        ("assistant", [call]),
        ("user", [result]),
        ("assistant", [{"type": "text", "text": answer}]),
    ]
    usual = {"sessionId": _SESSION, "cwd": str(repo.path), "timestamp": stamp()}
    return "".join(
        json.dumps(
            {"type": who, "uuid": f"u{n}-{k}", **usual, "message": {"id": f"m{n}-{k}", "role": who, "content": what}}
        )
        + "\n"
        for k, (who, what) in enumerate(said)
    )


def run(workshop):
    texts = [note["text"][:400] for note in read_lines(DATA / "recall" / "pm" / "notes.jsonl")]
    with own_home(workshop.folder / "growing-home") as home:
        (repo := Repo(workshop.folder / "growing")).run("init", "--harness", "claude")
        (folder := home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(repo.path))).mkdir(parents=True)
        turns = (_turn(repo, n, texts[n % len(texts)][:80], texts[-n % len(texts)]) for n in range(100_000))

        def update():
            return timed(process, [PASSDOWN, "past", "--background"], cwd=repo.path)

        with (folder / f"{_SESSION}.jsonl").open("a", buffering=1) as file:
            while file.tell() < _SIZE:
                file.write(next(turns))
            first, later = update(), median(file.write(next(turns)) and update() for _ in range(7))
        assert repo.json("past")["conversations"] == 1
    name = "the update after one more turn of 26 MB, against the first"
    yield at_most(name, later / first, 0.1, detail=f"{later:.2f} s against {first:.1f} s")
