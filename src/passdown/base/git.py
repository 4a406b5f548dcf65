"""Runs git. Hooks never come here."""

import os
import subprocess

from passdown.base.errors import PassdownError
from passdown.base.secrets import mask

_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Passdown"), ("EMAIL", "passdown@localhost"))
}


class GitError(PassdownError):
    """git is missing, or refused."""


def run_git(folder: str, *arguments: str, feed: bytes = b"", timeout: float = 600) -> bytes:
    prompts = {} if os.isatty(0) else {"GIT_TERMINAL_PROMPT": "0"}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=feed,
            capture_output=True,
            timeout=timeout,
            env={**os.environ, **_IDENTITY, **prompts},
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
