"""Puts one question to the user's own harness: headless, with no tools, outside any project, with Passdown off."""

import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from passdown.base.errors import InvalidInput
from passdown.base.files import write_file
from passdown.base.project import asking_folder
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.system import apart, kill_tree
from passdown.harnesses.protocol import Harness, Headless, Request
from passdown.harnesses.transcript import loads
from passdown.models.model import NoAnswer, Question, prompt
from passdown.store.sqlite import exclusively
from passdown.text.errors import is_error, plain_lines

# What would tie the run to the conversation or the project that started it.
_INHERITED = (
    *("PASSDOWN_", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR"),
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "GIT_DIR", "GIT_WORK_TREE"),
)
_LIMITED = r"(?i)(?<![\w/.:-])(?:429\b|rate.?limit|too many requests|usage limit|quota\b|resource.exhausted)"
_MAX_ANSWER = 4 << 20

_AT_ONCE = 16  # runs of one harness


def is_installed(harness: Harness) -> bool:
    try:
        run = harness.headless(asking_folder(), "", None)
    except InvalidInput:  # it can be run, though not without more being said
        return bool(shutil.which(harness.key))
    return bool(run and shutil.which(run.arguments[0]))


class HarnessModel:
    """`request` says where the project's conversations go; its folder and schema are set for each question."""

    def __init__(self, harness: Harness, request: Request, seconds: float) -> None:
        self.harness, self._seconds = harness, seconds
        self._request = request._replace(system=prompt("system.md"))
        self.run = self._run_for(self._request)

    def _run_for(self, request: Request) -> Headless:
        harness = self.harness
        run: Headless | None = (
            harness.run_for(request) if hasattr(harness, "run_for") else harness.headless(*request[:3])
        )
        if run is None:
            raise InvalidInput(f"{harness.title} cannot be run headless; --packet works with any model")
        return run

    @contextmanager
    def _folder(self) -> Iterator[str]:
        """Harnesses list every folder that they are run in, so few are used. Each is emptied of what a run left."""
        os.makedirs(asking_folder(), mode=0o700, exist_ok=True)
        for slot in range(_AT_ONCE):
            folder = os.path.join(asking_folder(), f"{self.harness.key}-{slot}" if slot else self.harness.key)
            with exclusively(f"{folder}.lock", 0) as held:
                if held:
                    shutil.rmtree(folder, ignore_errors=True)
                    os.mkdir(folder, mode=0o700)
                    try:
                        yield folder
                    finally:
                        shutil.rmtree(folder, ignore_errors=True)
                    return
        raise NoAnswer(f"{self.harness.title} is already being asked {_AT_ONCE} questions")

    def ask(self, question: Question) -> str:
        if (program := shutil.which(self.run.arguments[0])) is None:
            raise InvalidInput(f"`{self.run.arguments[0]}` is not on PATH; --packet works with any model")
        with self._folder() as folder:
            run = self._run_for(self._request._replace(folder=folder, schema=question.schema))
            for name, content in run.files.items():
                write_file(os.path.join(folder, name), content, durable=False)
            kept = {name: value for name, value in os.environ.items() if not name.startswith(_INHERITED)}
            environment = {**kept, **run.variables, "PASSDOWN_OFF": "1", "PWD": folder, "NO_COLOR": "1"}
            command = [os.path.abspath(program), *run.arguments[1:]]
            status, out, err = _run(command, folder, environment, question.text, self._seconds)
        if (status == 0 or (status and run.answer_in is not str)) and (answer := run.answer_in(out)).strip():
            return answer
        raise NoAnswer(_explain(self.harness.title, status, self._seconds, f"{out}\n{err}", question.text))


def _run(
    command: list[str], folder: str, environment: dict[str, str], asked: str, seconds: float
) -> tuple[int | None, str, str]:
    """The status is None if time ran out. Files, since a harness's children may hold a pipe open after it ends."""
    from tempfile import TemporaryFile

    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
        given.write(asked.encode(errors="replace"))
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


def _said(line: str) -> str:
    """Of a stream of events, only the failures say anything."""
    if not (line.startswith("{") and (event := loads(line, Counter())).get("session_id")):
        return line
    failed = event.get("is_error") or event.get("error")
    return " ".join(str(event[name]) for name in ("error", "result", "errors") if failed and event.get(name))


def _explain(title: str, status: int | None, seconds: float, printed: str, asked: str) -> str:
    echoed = {line.strip() for line in asked.splitlines()}  # Codex repeats the prompt
    lines = map(str.strip, plain_lines("\n".join(map(_said, printed.splitlines()))))
    own = [line for line in lines if line not in echoed and not line.startswith("at ") and not os.path.isabs(line)]
    if limited := [line for line in own if re.search(_LIMITED, line)]:
        return f"{title} has met a rate limit ({clip(mask(limited[0])[0], 200)})"
    if status is None:
        return f"{title} gave no answer in {seconds:g} s, and was stopped; a rate limit can cause that"
    errors = (line for line in reversed(own) if is_error(line))
    cause = next(errors, " ".join(own[-3:]) or "it printed nothing")
    return f"{title} {f'ended with status {status}' if status else 'gave no answer'} ({clip(mask(cause)[0], 300)})"
