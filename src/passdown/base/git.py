"""Runs git. Of hooks, only those in a reftable repository come here."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress

from passdown.base import system
from passdown.base.errors import PassdownError
from passdown.base.secrets import mask

_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# A partial clone would otherwise fetch what it lacks. Older versions of git know only the second.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_FLUSH": "0"}


class GitError(PassdownError):
    """git is missing, or refused."""


def run_git(
    folder: str,
    *arguments: str,
    feed: bytes = b"",
    timeout: float = 600,
    offline: bool = False,
    unattended: bool = False,
    variables: Mapping[str, str] = {},
) -> bytes:
    """`unattended`: nobody is there to ask, so git gets no terminal and opens no window."""
    prompts = _UNATTENDED if unattended else {} if os.isatty(0) else {"GIT_TERMINAL_PROMPT": "0"}
    environment, pipe = {**os.environ, **prompts, **(_OFFLINE if offline else {}), **variables}, subprocess.PIPE
    try:
        git: subprocess.Popen[bytes] = subprocess.Popen(
            ["git", "-C", folder, *arguments],
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            **(system.apart() if unattended else {}),
        )
    except FileNotFoundError as error:
        raise GitError("git is not installed") from error
    with git:
        try:
            output, complaint = git.communicate(feed, timeout)
        except BaseException as error:
            with suppress(OSError):  # its ssh or its helper too
                system.kill_tree(git) if unattended else git.kill()
            if isinstance(error, subprocess.TimeoutExpired):
                raise GitError(f"git {arguments[0]} gave no answer in {timeout:.0f} s") from error
            raise
    if git.returncode:
        said = " ".join(complaint.decode(errors="replace").split())
        raise GitError(f"git {arguments[0]} failed: {mask(said)[0][:600]}")
    return output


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
