"""The branch and commit of a repository whose refs are in tables, which only git can read."""

import json
import os
from contextlib import suppress

from passdown.base.files import tail, write_file
from passdown.base.values import encode


def head_of(root: str, git: str, common: str, store: str) -> tuple[str | None, str | None]:
    """git's answer is kept until the list of tables changes, as it does with every change to a ref."""
    lists = (tail(os.path.join(folder, "reftable", "tables.list"), 1 << 16) for folder in (git, common))
    tables = [os.fsdecode(name) for names in lists for name in names]
    memo = os.path.join(store, "head.json" if git == common else f"head-{os.path.basename(git)}.json")
    with suppress(OSError, ValueError, KeyError, TypeError), open(memo, "rb") as file:
        if (kept := json.load(file))["tables"] == tables:
            return kept["branch"], kept["commit"]
    from passdown.base.git import git_answer

    ref, commit = (
        git_answer(root, "symbolic-ref", "-q", "HEAD"),
        git_answer(root, "rev-parse", "-q", "--verify", "HEAD"),
    )
    branch = ref and ref.removeprefix("refs/heads/")
    if (branch or commit) and os.path.isdir(store):
        with suppress(OSError):
            write_file(memo, encode({"tables": tables, "branch": branch, "commit": commit}), durable=False)
    return branch, commit
