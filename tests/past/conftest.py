import time
from itertools import count

import pytest

from tests.support.transcripts import lines_of, save

RULE = (
    "Round half cents down in invoice totals\n\nThe legacy ledger rounds half down, and finance reconciles against it, "
    "so 2.125 must be 2.12. Do not switch to bankers rounding."
)
BUG = "Invoice totals no longer match the legacy ledger: half cents round the wrong way. Fix the rounding."
ROUNDING = (
    "Invoice totals differ from the legacy ledger by a cent.",
    ["`round_cents` in pay/rounding.py rounds half up. Should half cents go up or down?"],
    "Down, always. The ledger rounds half cents down and finance reconciles against it, so round_cents must too.",
    ["Settled: `round_cents` uses ROUND_HALF_DOWN, to match the ledger."],
)
CODE = "LIMIT = 1\n\n\ndef round_cents(value):\n    return {}\n\n\ndef add_tax(value):\n    return {}\n"
_minutes = count()


@pytest.fixture
def commit(repo, monkeypatch):
    """Commits files, or with None removes them. Each commit is a minute later than the last."""

    def make(message, files, where=repo):
        for name, text in files.items():
            (where.path / name).unlink() if text is None else where.write(name, text)
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 40 * 86400 + 60 * next(_minutes)} +0000")
        where.git("add", "--", *files) if files else None
        where.git("commit", "-q", "--allow-empty", "-m", message)
        return where.git("rev-parse", "HEAD")

    return make


@pytest.fixture
def talk(repo, home):
    def hold(session, *steps, days_ago=5.0, folder=None):
        return save(home, session, lines_of(session, folder or repo.path, *steps, days_ago=days_ago))

    return hold


def start(repo):
    return repo.run("init", "--harness", "claude").stdout


def ids(repo, query, *options):
    return [hit["id"] for hit in repo.json("search", query, *options)]


def at_prompt(repo, prompt=BUG, session="new", **fields):
    return repo.told("UserPromptSubmit", session, prompt=prompt, **fields)


def at_edit(repo, path, old, new="pass", session="new"):
    return repo.tool("Edit", session, "PreToolUse", file_path=path, old_string=old, new_string=new)
