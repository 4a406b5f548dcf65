"""A hook starts the indexer only when there may be something to index."""

import time

import pytest

from passdown.activity.activity import Activity
from passdown.base import background

LINE = '{"type": "user", "sessionId": "%s", "cwd": "%s", "message": {"role": "user", "content": "Mend the rounding"}}\n'


@pytest.mark.parametrize("change", ["none", "commit", "turn", "another's turn", "document", "new document"])
@pytest.mark.parametrize("is_named", [True, False])
def test_the_indexer_is_started_for_any_change_and_for_nothing_else(change, is_named, repo, home, monkeypatch):
    (folder := home / ".claude" / "projects" / "p").mkdir(parents=True)
    own, other = (folder / f"{name}.jsonl" for name in ("own", "other"))
    for path in (own, other):
        path.write_text(LINE % (path.stem, repo.path))
    repo.write("docs/adr/1.md", "# Round half up")
    time.sleep(0.05)
    repo.run("init", "--harness", "claude")
    {
        "none": lambda: repo.write("code.py", "pass"),
        "commit": lambda: repo.git("commit", "--allow-empty", "-m", "Mend"),
        "turn": lambda: own.write_text(own.read_text() * 2),
        "another's turn": lambda: other.write_text(other.read_text() * 2),
        "document": lambda: repo.write("docs/adr/1.md", "# Round half even"),
        "new document": lambda: repo.write("docs/adr/2.md", "# Keep cents"),
    }[change]()
    started = []
    monkeypatch.setattr(background, "start", lambda _, *words: started.append(words))
    with repo.open() as memory:
        memory.observe("claude", Activity("start", "own", transcript=str(own) * is_named))
    assert started == [("past", "--background")] * (change != "none")
