"""Runs git."""

import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from passdown.base import system
from passdown.base.errors import PassdownError

_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# A partial clone would otherwise fetch what it lacks. Older versions of git know only the second.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_FLUSH": "0", "GIT_OPTIONAL_LOCKS": "0"}
# What is read offline is parsed, so the user's own settings must not reshape it.
_PLAIN = [
    f"{name}={value}"
    for value, names in (
        ("false", "color.ui color.diff color.status core.quotePath log.showSignature log.follow diff.relative"),
        ("true", "log.showRoot"),
    )
    for name in names.split()
]


class GitError(PassdownError):
    """git is missing, refused, or took too long."""


def _command(folder: str, arguments: tuple[str, ...], offline: bool) -> list[str]:
    return ["git", "-C", folder, *(word for setting in _PLAIN if offline for word in ("-c", setting)), *arguments]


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
            _command(folder, arguments, offline),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            **(system.apart() if unattended else {}),
        )
    except FileNotFoundError as error:
        raise GitError("git is not installed") from error
    except (OSError, ValueError) as error:
        raise GitError(f"git could not be started: {error}") from error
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
        from passdown.base.secrets import mask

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


def ask_git(folder: str, deadline: float, *arguments: str, feed: str = "") -> str:
    """A question that a hook can afford: offline, and over by the deadline, which is by `time.monotonic`."""
    left, paths = max(deadline - time.monotonic(), 0.01), {"GIT_LITERAL_PATHSPECS": "1"}
    answer = run_git(folder, *arguments, feed=feed.encode(), timeout=left, offline=True, variables=paths)
    return answer.decode(errors="replace")


def git_lines(folder: str, *arguments: str, feed: bytes) -> Iterator[bytes]:
    """Output of any size, offline, in lines of at most 4 KB. If git fails, they just end."""
    pipe, environment = subprocess.PIPE, {**os.environ, **_OFFLINE}
    command = _command(folder, arguments, offline=True)
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment) as git:
        assert git.stdin and git.stdout
        with suppress(BrokenPipeError), git.stdin:
            git.stdin.write(feed)
        starts_line = True
        while line := git.stdout.readline(4096):
            if starts_line:
                yield line
            starts_line = line.endswith(b"\n")
