"""Keeps the index level with the work tree's decision documents: ADRs, RFCs, design records and decision logs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from passdown.activity.exclusions import KeptOut
from passdown.activity.privacy import Privacy
from passdown.base.clock import epoch
from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.files import inside, read_text
from passdown.base.git import run_git
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.code import mentions
from passdown.memory.workspace import Workspace
from passdown.past import sections
from passdown.store.past import Entry, PastFile, Row
from passdown.text import words

_SUFFIXES = ("md", "markdown", "mdx", "rst", "adoc", "txt")
_PLACE = re.compile(
    r"(?i)(?:^|/)(?:\.?(?:m?adrs?|rfcs?|rfds?|keps?|proposals|designs?|design[_-]docs|(?:[a-z]+[_-])?decisions?(?:[_-](?:records?|logs?))?)/.*|"
    r"(?:adr|rfc)[_ -]?\d[^/]*|(?:[a-z]+[_-])?decisions?(?:[_-](?:records?|log))?|[^/]*\.adr)\.(?:"
    + "|".join(_SUFFIXES)
    + ")$"
)
# A folder's own README lists its records, but one in a numbered folder is that record.
_NO_DECISION = re.compile(
    r"(?i)(?:^|/)(?:node_modules|vendor|third_party|\.venv)/|"
    r"(?:^|/)(?:[\d_. -]|n{3,}|x{3,}|m?adr|rfc|kep|decision|design)*"
    r"templates?(?:/|(?:[_-](?:bare|minimal|short|long))*\.\w+$)|(?:^|/)[^/\d]*/(?:readme|_?index|toc)\.[\w.-]+$"
)
_LABEL = r"(?im)^[ \t>|*_#=:-]*{}[*_ \t]*(?:[:|][*_ \t]*(?=\S)|:?[*_ \t]*\n(?:[-=~]{{3,}}\n)?\s*)(.+)"
_STATUSES = {
    "superseded": "superseded|superceded|replaced|obsolete",
    "deprecated": "deprecated",
    "rejected": "rejected|withdrawn|abandoned|declined",
    "proposed": "proposed|draft|pending|review",
    "accepted": "accepted|approved|adopted|implemented|decided|final|active|done",
}
ENDED = ("superseded", "deprecated")
_MAX_FILE, _MAX_DOCUMENTS, _MAX_TREES = 1 << 20, 5000, 8


def _listed(project: Project, root: str) -> Iterator[str]:
    if project.git:
        patterns = (f":(icase)*.{suffix}" for suffix in _SUFFIXES)
        output = run_git(
            root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns, offline=True
        )
        yield from output.decode(errors="replace").split("\0")
        return
    for folder, folders, names in os.walk(root):
        inner = os.path.relpath(folder, root).replace(os.sep, "/")
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules" and inner.count("/") < 2]
        yield from (f"{inner}/{name}".removeprefix("./") for name in names)


def _found(workspace: Workspace, privacy: Privacy, kept_out: KeptOut) -> dict[str, tuple[str, str]]:
    """Each document's work tree and version. The first work tree's copy is the one that counts."""
    project, found = workspace.project, dict[str, tuple[str, str]]()
    trees = [root for root in dict.fromkeys([project.main_root, *project.worktrees()]) if root != project.common]
    for root in [root for root in trees if os.path.isdir(root) and Project(root).common == project.common][:_MAX_TREES]:
        for path in filter(_PLACE.search, _listed(project, root)):
            if not (path in found or path in kept_out.ids or _NO_DECISION.search(path) or privacy.hides(path)):
                with suppress(OSError):
                    stat = os.stat(os.path.join(root, path))
                    found[path] = root, f"{stat.st_size}:{stat.st_mtime_ns}"
    return dict(sorted(found.items())[:_MAX_DOCUMENTS])


def status_of(text: str) -> tuple[str | None, str]:
    """The status, and the words that give it."""
    if not (found := re.search(_LABEL.format("status"), text[:4000])):
        return None, ""
    said = found[1]
    if "\n" in found[0].strip():  # under a heading, later lines may add to it
        said = re.split(r"\n\s*(?:#|=|\w.*\n[-=~]{3})", text[found.start(1) : found.start(1) + 400])[0]
    if ended := re.search(r"(?i)(?:super[sc]eded|replaced) by.*", said):
        return "superseded", ended[0]
    named = (
        (at.start(), name) for name, words in _STATUSES.items() if (at := re.search(rf"(?i)\b(?:{words})\b", said))
    )
    return min(named, default=(0, clip(said.strip("*_|\"' "), 30).lower()))[1], said


def _successors(path: str, said: str, paths: list[str]) -> list[str]:
    beside = [other for other in paths if os.path.dirname(other) == os.path.dirname(path) and other != path]
    if named := [other for other in beside if os.path.basename(other) in said]:
        return named
    number = re.search(r"\d+", said)
    return [
        other
        for other in beside
        if number and re.match(rf"\D*0*{int(number[0][:9])}\b", os.path.basename(other).replace("_", "-"))
    ]


def _entry(workspace: Workspace, privacy: Privacy, root: str, path: str, paths: list[str]) -> Entry:
    text = privacy.scrubbed(mask(read_text(inside(root, path), _MAX_FILE))[0]).replace("\xa0", " ").strip()
    status, said = status_of(text)
    heading = re.search(r"(?m)^ {0,3}(?:[#=] +|(?i:title): *)(.+)|^(\w.+)\n={3,}$", text[:3000])
    title = clip((heading[1] or heading[2]).strip("\"' ") if heading else os.path.basename(path), 160)
    at = os.path.getmtime(os.path.join(root, path))
    if dated := re.search(_LABEL.format("date"), text[:3000]):
        with suppress(InvalidInput):
            at = epoch(read_time(dated[1].strip("*_|\"' ")))
    elsewhere = Project(root).branch if root != workspace.project.main_root != workspace.project.common else None
    touches = [*((named, "") for named in mentions.paths(text)), *(("", name) for name in mentions.names(text))]
    return Entry(
        Row(0, path, "document", at, title, "", 0.3 if status in ENDED else 1, 0, status, elsewhere),
        text,
        (words.for_index(title), words.for_index(text)),
        touches[:600],
        links=[(other, False) for other in (_successors(path, said, paths) if status == "superseded" else ())],
        passages=sections.for_index(sections.of_text(text)),
    )


def update(workspace: Workspace, past: PastFile, privacy: Privacy, kept_out: KeptOut) -> list[str]:
    """Returns the documents' files."""
    found, read = _found(workspace, privacy, kept_out), past.versions("document")
    for path in sorted(read.keys() | found.keys()):
        root, version = found.get(path, ("", None))
        if version != read.get(path):
            with past.db.transaction():
                past.remove([path])
                try:
                    past.put([_entry(workspace, privacy, root, path, list(found))] if version else [])
                except (InvalidInput, OSError) as error:
                    workspace.tell(f"skipped a decision document: {error}")
                past.mark_read("document", path, version)
    return [os.path.join(root, path) for path, (root, _) in found.items()]
