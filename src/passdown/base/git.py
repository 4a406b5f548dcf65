"""Runs git. Hooks never come here."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from passdown.base.errors import PassdownError
from passdown.base.secrets import mask

_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Passdown"), ("EMAIL", "passdown@localhost"))
}
# A partial clone would otherwise fetch what it lacks. Older versions of git know only the second.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_FLUSH": "0"}


class GitError(PassdownError):
    """git is missing, or refused."""


def run_git(folder: str, *arguments: str, feed: bytes = b"", timeout: float = 600, offline: bool = False) -> bytes:
    prompts = {} if os.isatty(0) else {"GIT_TERMINAL_PROMPT": "0"}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=feed,
            capture_output=True,
            timeout=timeout,
            env={**os.environ, **_IDENTITY, **prompts, **(_OFFLINE if offline else {})},
        )
    except FileNotFoundError as error:
        raise GitError("git is not installed") from error
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git {arguments[0]} gave no answer in {timeout:.0f} s") from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise GitError(f"git {arguments[0]} failed: {mask(said)[0][:600]}")
    return done.stdout


def git_text(folder: str, *arguments: str, feed: bytes = b"") -> str:
    return run_git(folder, *arguments, feed=feed).decode(errors="replace").strip()


def git_answer(folder: str, *arguments: str) -> str | None:
    """What git printed, or None where it said no."""
    try:
        return git_text(folder, *arguments)
    except GitError:
        return None


def git_lines(folder: str, *arguments: str, feed: bytes) -> Iterator[bytes]:
    """Output of any size, offline, in lines of at most 4 KB. If git fails, they just end."""
    pipe, environment = subprocess.PIPE, {**os.environ, **_OFFLINE}
    command = ["git", "-C", folder, *arguments]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment) as git:
        assert git.stdin and git.stdout
        with suppress(BrokenPipeError), git.stdin:
            git.stdin.write(feed)
        starts_line = True
        while line := git.stdout.readline(4096):
            if starts_line:
                yield line
            starts_line = line.endswith(b"\n")
