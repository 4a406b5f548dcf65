"""Keeps the accepted rules in the repository, where agents and review bots look with nothing installed."""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence

from passdown.base.errors import Conflict, InvalidInput
from passdown.base.files import MAX_DOCUMENT, decoded, encoding_of, inside, read_json, read_text, write_file
from passdown.base.globs import is_glob
from passdown.base.project import EXPORTED_RULES
from passdown.base.values import key_of
from passdown.formats.exported_rules import by_scope, line_of, parse, to_record
from passdown.harnesses import builtin
from passdown.harnesses.instructions.files import under
from passdown.harnesses.prompts import SIGNATURE
from passdown.memory.note import Note, is_from_instructions
from passdown.memory.notes.writing import Notes
from passdown.memory.workspace import Workspace

_AGENTS = "AGENTS.md"
_BEGIN, _END = "<!-- BEGIN passdown rules -->", "<!-- END passdown rules -->"
_OURS = f"<!-- {SIGNATURE}: `passdown export --rules` replaces this file. -->"
# Claude Code's, Cursor's and Copilot's: the folder, a file's ending, and its front matter.
_SCOPED = (
    (".claude/rules", ".md", "paths: {listed}"),
    (".cursor/rules", ".mdc", "globs: {joined}\nalwaysApply: false"),
    (".github/instructions", ".instructions.md", "applyTo: {quoted}"),
)


def in_tree(root: str) -> list[Note]:
    path = inside(root, EXPORTED_RULES)
    return parse(read_text(path), EXPORTED_RULES) if os.path.exists(path) else []


def _accepted(workspace: Workspace) -> list[Note]:
    """A rule that a teammate exported stays, until this clone has heard what became of it."""
    log = workspace.current
    unheard = [note for note in in_tree(workspace.project.root) if not log.events_of(f"note:{note.id}")]
    standing = [note for note in Notes(workspace).list() if not (note.task or note.role or is_from_instructions(note))]
    rules = [note for note in standing if note.trigger or note.kind in ("constraint", "exclusion")]
    return sorted([*unheard, *rules], key=lambda note: (note.created_at[:10], note.id))


def _globs(scope: Sequence[str]) -> Iterator[str]:
    """As harnesses read them: there, a name without a slash is only the root's, and a folder holds nothing."""
    for path in (re.sub(r"[\x00-\x1f,`<]", "?", path) for path in scope):
        if is_glob(path):
            yield path if "/" in path else f"**/{path}"
        else:
            yield from (path, f"{path}/**")[: 1 if "." in path.rpartition("/")[2][1:] else 2]


def _reads_agents_md(root: str) -> bool:
    """Claude Code does so only in place of a CLAUDE.md, or through it."""
    own = [path for name in ("CLAUDE.md", ".claude/CLAUDE.md") if os.path.exists(path := os.path.join(root, name))]
    agents = os.path.realpath(os.path.join(root, _AGENTS))
    return not own or any(
        os.path.realpath(path) == agents or re.search(r"@[./]*AGENTS\.md", builtin.read(path)) for path in own
    )


def _with_block(old: bytes, lines: Sequence[str]) -> bytes:
    """All else stays, byte for byte."""
    if encoding_of(old) != "utf-8-sig":
        raise InvalidInput(f"{_AGENTS} is not UTF-8; save it so, as harnesses expect")
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    block = newline.join(line.encode() for line in (_BEGIN, *lines, _END, "")) if lines else b""
    begins, ends = (list(re.finditer(rb"(?i)" + mark.encode() + rb"[ \t]*\r?\n?", old)) for mark in (_BEGIN, _END))
    if not (begins or ends):
        return old + (newline * (2 - old.endswith(b"\n")) if old and block else b"") + block
    if len(begins) != 1 or len(ends) != 1 or begins[0].start() > ends[0].start():
        raise InvalidInput(f"{_AGENTS} must have {_BEGIN} once and then {_END} once, or neither; nothing was written")
    before, after = old[: begins[0].start()], old[ends[0].end() :]
    return (
        before.removesuffix(newline)
        if not (block or after) and before.endswith(newline * 2)
        else before + block + after
    )


def _content(path: str) -> bytes:
    if not os.path.exists(path):
        return b""
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_DOCUMENT:
        raise InvalidInput(f"{path} is not a regular file, or is too large")
    with open(path, "rb") as file:
        return file.read()


def _wanted(root: str, rules: Sequence[Note]) -> dict[str, bytes]:
    """By path. An empty file is one that should not be there."""
    block, texts = list[str](), dict[str, str]()
    for scope, notes in by_scope(rules):
        lines, globs = [line_of(note) for note in notes], [*_globs(scope)]
        if not scope:
            block += lines
            if not _reads_agents_md(root):
                texts[".claude/rules/passdown.md"] = "\n".join([_OURS, *lines, ""])
            continue
        name = f"passdown-{'-'.join(re.findall('[a-z0-9]+', scope[0].lower())[:4])}-{key_of(scope)[:4]}"
        spelled = {"listed": json.dumps(globs), "joined": ",".join(globs), "quoted": json.dumps(",".join(globs))}
        for folder, ending, front in _SCOPED:
            texts[f"{folder}/{name}{ending}"] = "\n".join(["---", front.format(**spelled), "---", _OURS, *lines, ""])
        block.append(f"- Before you change `{'`, `'.join(globs)}`, read `{_SCOPED[0][0]}/{name}.md` if you have not.")
    texts[EXPORTED_RULES] = (
        json.dumps({"rules": [*map(to_record, rules)]}, indent=1, ensure_ascii=False) + "\n" if rules else ""
    )
    for path in (path for folder, ending, _ in _SCOPED for path in under(root, folder, ending)):
        name = os.path.relpath(path, root).replace(os.sep, "/")
        if _OURS in builtin.read(path):
            texts.setdefault(name, "")
        elif name in texts:
            raise Conflict(f"{name} is your own file; nothing was written")
    heading = ["## Rules that this team has taught", "", "`passdown export --rules` replaces this section.", ""]
    agents = _with_block(_content(inside(root, _AGENTS)), [*heading, *block] if block else [])
    return {name: text.encode() for name, text in texts.items()} | {_AGENTS: agents}


def _meaning(name: str, content: bytes) -> object:
    """What a formatter leaves as it is."""
    if name == EXPORTED_RULES and (text := decoded(content, name).strip()):
        return read_json(text, name)
    return content.split()


def _brought_to(root: str, rules: Sequence[Note], *, write: bool) -> list[str]:
    """The files that differ, other than in their layout. All are worked out before any is written."""
    wanted = {name: (os.path.realpath(inside(root, name)), new) for name, new in _wanted(root, rules).items()}
    differing = {
        name: pair for name, pair in wanted.items() if _meaning(name, _content(pair[0])) != _meaning(name, pair[1])
    }
    for path, new in differing.values() if write else ():
        write_file(path, new) if new else os.remove(path)
    return sorted(differing)


def export(workspace: Workspace, *, write: bool) -> list[str]:
    return _brought_to(workspace.project.root, _accepted(workspace), write=write)


def leave_out(root: str, forgotten: Collection[str]) -> None:
    if any(note.id in forgotten for note in in_tree(root)):
        _brought_to(root, [note for note in in_tree(root) if note.id not in forgotten], write=True)
