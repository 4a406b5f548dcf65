"""Instruction files, such as `CLAUDE.md`: one note a rule, kept in step with the file each time it is imported."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from passdown.base.clock import stamp
from passdown.base.errors import InvalidInput
from passdown.base.files import is_within, read_text
from passdown.base.project import Project
from passdown.base.strings import check_text, count
from passdown.base.values import key_of
from passdown.formats.exchange import context_reader
from passdown.formats.tools.rule_notes import Found, RuleNotes, Source
from passdown.formats.tools.tool import Tool
from passdown.harnesses.instructions import files, loading, scope
from passdown.memory.workspace import Workspace

MAX_SIZE = 1 << 20
_BLAME = 10  # seconds


class Instructions(Tool):
    format, title = "rules", "instruction files"

    def left_in(self, project: Project) -> Sequence[str]:
        return ()  # they are followed where they are, so `init` offers none

    def recognises(self, path: str) -> bool:
        if files.folder_of(path) is None:
            return False
        with suppress(InvalidInput):
            return not context_reader.has_header(read_text(path, MAX_SIZE))
        return True  # damaged, which the import will report

    def takes_unnamed(self, project: Project, path: str) -> bool:
        if files.is_personal(project, path):
            return False
        name = loading.name_of(project, path)
        if not is_within(project.root, os.path.realpath(os.path.dirname(path))):
            return True
        return os.path.join(project.root, *name.split("/")) in files.of_team(project, name)

    def take_in(self, workspace: Workspace, path: str) -> int:
        from passdown.harnesses.instructions.rules import split

        project, text = workspace.project, read_text(path, MAX_SIZE)
        name = loading.name_of(project, path)
        applies = scope.read(masked := workspace.accept.masked(text, name), name)
        try:
            rules, long_code, generated = split(applies)
            for rule in rules:
                check_text(rule.text, f"line {rule.lines[0] + 1}: the rule")
        except InvalidInput as error:
            raise InvalidInput(f"{path}, {error}") from error
        written = _blame(path) if rules and masked.count("\n") == text.count("\n") else []
        now, found = (int(time.time()) - 1, ""), []
        for position, rule in enumerate(rules):
            at, author = max(written[rule.lines[0] : rule.lines[1]], default=now)
            # The newest note is told first, so within one second the file's order is kept.
            when = stamp(min(at, now[0]) + max(999 - position, 0) / 1000 + 0.0005)
            found.append(Found(rule, when, workspace.accept.masked(author, "an author") or "imported"))
        events = RuleNotes(workspace, _source(project, path)).follow(found, applies.files)
        if events or not rules:
            _tell_rest(workspace, path, text, long_code, generated)
        return events


def _source(project: Project, path: str) -> Source:
    """A link and what it leads to are one source, where they speak for one folder."""
    real = os.path.realpath(path)
    name, folder = loading.name_of(project, real), files.folder_of(loading.name_of(project, path)) or ""
    return Source(key_of(name if is_within(project.root, real) else real, folder), name)


def _blame(path: str) -> list[tuple[int, str]]:
    """When and by whom each line was written. Nothing, if git does not know or is slow to say."""
    from passdown.base.git import GitError, run_git

    folder, name = os.path.split(os.path.realpath(path))
    try:
        said = run_git(folder, "blame", "-w", "--line-porcelain", "--", name, timeout=_BLAME, offline=True)
    except GitError:
        return []
    lines, author = [], ""
    for line in said.decode(errors="replace").split("\n"):
        field, _, value = line.partition(" ")
        if field == "author":
            author = value[:256]
        elif field == "author-mail" and value == "<not.committed.yet>":
            author = ""
        elif field == "author-time" and value.isdecimal():
            lines.append((int(value), author))
    return lines


def _tell_rest(workspace: Workspace, path: str, text: str, long_code: Sequence[int], generated: Sequence[str]) -> None:
    """Nothing is left out in silence."""
    project = workspace.project
    name = loading.name_of(project, path)
    if long_code:
        lines = ", ".join(map(str, long_code[:8])) + ", …" * (len(long_code) > 8)
        workspace.tell(f"{name}: left out {count(len(long_code), 'long code block')} or drawing, at line {lines}")
    if generated:
        workspace.tell(f"{name}: left out what a tool generated ({', '.join(generated[:8])})")
    for other in loading.imported_by(path, text):
        if os.path.isfile(other) and files.folder_of(other) is None and not files.is_personal(project, other):
            workspace.tell(
                f"{name} points to {project.relative(other)}; `passdown import --as rules` takes that in too"
            )
