"""Reads a repository's pull requests through the user's own `gh`, which holds their credentials."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from passdown.base.errors import PassdownError
from passdown.base.git import git_answer
from passdown.base.values import Json, as_dict, as_list

_SECONDS = 60
_RESERVE = 100  # requests of the hour's quota, which are left to the user


class Interrupted(PassdownError):
    """GitHub has said no, or its quota is nearly spent."""


class Repository(NamedTuple):
    host: str
    name: str


def _gh(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["gh", *arguments], capture_output=True, stdin=subprocess.DEVNULL, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Interrupted(f"gh gave no answer: {error}") from error


def repository_of(root: str) -> Repository | None:
    """That of `origin`, if `gh` is installed and signed in to its host."""
    url = git_answer(root, "config", "--get", "remote.origin.url") or ""
    found = re.fullmatch(r"(?:\w+://(?:[^/]*@)?|[^/@]+@)(\w[\w.-]*)(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?", url)
    if not (found and shutil.which("gh")):
        return None
    signed_in = _gh("auth", "token", "--hostname", found[1]).returncode == 0
    return Repository(found[1], found[2]) if signed_in else None


class Client:
    def __init__(self, repository: Repository) -> None:
        self._repository, self._left = repository, _RESERVE + 1

    def pages(self, path: str) -> Iterator[Json]:
        """Every item of a list, one request at a time."""
        for page in count(1):
            if self._left <= _RESERVE:
                raise Interrupted("GitHub's rate limit is nearly reached")
            address = f"repos/{self._repository.name}/{path}{'&' if '?' in path else '?'}per_page=100&page={page}"
            done = _gh("api", "--include", "--hostname", self._repository.host, address)
            head, _, body = done.stdout.decode(errors="replace").replace("\r\n", "\n").partition("\n\n")
            if done.returncode:
                raise Interrupted(" ".join(done.stderr.decode(errors="replace").split())[:300])
            if left := re.search(r"(?im)^x-ratelimit-remaining: *(\d{1,9})", head):
                self._left = int(left[1])
            try:
                yield from map(as_dict, as_list(json.loads(body)))
            except ValueError as error:
                raise Interrupted("GitHub's answer is not JSON") from error
            if 'rel="next"' not in head:
                return
