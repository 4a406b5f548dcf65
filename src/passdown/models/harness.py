"""Puts one question to the user's own harness: headless, with no tools, outside any project, with Passdown off."""

import os
import re
import shutil
import subprocess
from contextlib import suppress

from passdown.base.errors import InvalidInput, PassdownError
from passdown.base.files import write_file
from passdown.base.project import asking_folder
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.system import apart, kill_tree
from passdown.harnesses.protocol import Harness

_SYSTEM = "You have no tools. Do what the message asks, and print only the answer."
# What would tie the run to the conversation or the project that started it.
_INHERITED = (
    *("PASSDOWN_", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR"),
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "GIT_DIR", "GIT_WORK_TREE"),
)
_LIMITED = r"(?i)(?<![\w/.:-])(?:429\b|rate.?limit|too many requests|usage limit|quota\b|resource.exhausted)"
_MAX_ANSWER = 4 << 20


class NoAnswer(PassdownError):
    """The harness failed, was refused by its provider, or took too long. Asking again at once would not help."""


def can_ask(harness: Harness) -> bool:
    run = harness.headless(asking_folder(), _SYSTEM, None)
    return bool(run and shutil.which(run.arguments[0]))


def ask(harness: Harness, prompt: str, *, model: str | None, seconds: float) -> str:
    folder = os.path.join(asking_folder(), harness.key)
    if (run := harness.headless(folder, _SYSTEM, model)) is None:
        raise InvalidInput(f"{harness.title} cannot be run headless; `passdown learn --packet` works with any model")
    if (program := shutil.which(run.arguments[0])) is None:
        raise InvalidInput(f"`{run.arguments[0]}` is not on PATH; `passdown learn --packet` works with any model")
    os.makedirs(folder, exist_ok=True)
    for name, content in run.files.items():
        write_file(os.path.join(folder, name), content, durable=False)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_INHERITED)}
    environment = {**kept, **run.variables, "PASSDOWN_OFF": "1", "PWD": folder, "NO_COLOR": "1"}
    status, out, err = _run([os.path.abspath(program), *run.arguments[1:]], folder, environment, prompt, seconds)
    if status == 0 and out.strip():
        return out
    raise NoAnswer(_explain(harness.title, status, seconds, f"{out}\n{err}", prompt))


def _run(
    command: list[str], folder: str, environment: dict[str, str], prompt: str, seconds: float
) -> tuple[int | None, str, str]:
    """The status is None if time ran out. Files, since a harness's children may hold a pipe open after it ends."""
    from tempfile import TemporaryFile

    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
        given.write(prompt.encode(errors="replace"))
        given.seek(0)
        process = subprocess.Popen(command, cwd=folder, env=environment, stdin=given, stdout=out, stderr=err, **apart())
        status = None
        try:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(seconds)
        finally:
            kill_tree(process)
            process.wait()
        out.seek(0)
        err.seek(max(0, err.seek(0, os.SEEK_END) - _MAX_ANSWER))
        return status, out.read(_MAX_ANSWER).decode(errors="replace"), err.read().decode(errors="replace")


def _explain(title: str, status: int | None, seconds: float, printed: str, prompt: str) -> str:
    echoed = {line.strip() for line in prompt.splitlines()}  # Codex repeats the prompt
    lines = (re.sub(r"\x1b\[[\d;]*m", "", line).strip() for line in printed.splitlines())
    own = [line for line in lines if line and line not in echoed and not line.startswith("at ")]
    if limited := [line for line in own if re.search(_LIMITED, line)]:
        return f"{title} has met a rate limit ({clip(mask(limited[0])[0], 200)})"
    if status is None:
        return f"{title} gave no answer in {seconds:g} s, and was stopped; a rate limit can cause that"
    cause = next((line for line in reversed(own) if "error" in line.lower()), own[-1] if own else "it printed nothing")
    return f"{title} {f'ended with status {status}' if status else 'gave no answer'} ({clip(mask(cause)[0], 200)})"
