"""Artifacts: files in the work tree whose names and hashes the history holds."""

import hashlib
import os
from typing import NamedTuple

from passdown.base.errors import InvalidInput, NotFound
from passdown.base.files import encoding_of, inside, write_file
from passdown.base.secrets import mask
from passdown.base.strings import slug

MAX_ARTIFACT = 256 << 20
_MAX_INDEXED = 1 << 20


class Artifact(NamedTuple):
    """`file` is its own name, `path` where it is kept. A folder stays where it is, and has no hash."""

    file: str
    path: str
    sha256: str | None


class Output(NamedTuple):
    path: str
    text: str
    is_cut: bool


def folder_of(workflow_id: str) -> str:
    return f".claude/context/artifacts/session_{workflow_id}"


def stored_path(workflow_id: str, step: int, agent: str, file: str) -> str:
    stem, extension = os.path.splitext(file)
    prefix = f"{step:02d}-{slug(agent) or 'agent'}-"
    name = slug(stem.removeprefix(prefix), 80) or "artifact"
    return f"{folder_of(workflow_id)}/{prefix}{name}{'.' + slug(extension) if slug(extension) else ''}"


def digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_source(source: str) -> None:
    if not os.path.isfile(source):
        raise InvalidInput(f"the artifact {source} does not exist, or is not a file")
    if os.path.getsize(source) > MAX_ARTIFACT:
        raise InvalidInput(f"the artifact {source} is larger than the limit of {MAX_ARTIFACT >> 20} MB")


def keep(root: str, source: str, path: str) -> tuple[str, str | None]:
    """Copy a file to its place. Returns its hash, and where a different file found there was put."""
    target = inside(root, path)
    with open(source, "rb") as file:
        content = file.read()
    new, aside = hashlib.sha256(content).hexdigest(), None
    if os.path.exists(target):
        if (old := digest(target)) == new:
            return new, None
        aside = f"{path}.{old[:8]}.replaced"
        os.replace(target, inside(root, aside))
    write_file(target, content)
    return new, aside


def problem(root: str, artifact: Artifact) -> str | None:
    """`missing` or `changed`."""
    try:
        path = inside(root, artifact.path)
        if artifact.sha256 is None or not os.path.isfile(path):
            return None if artifact.sha256 is None and os.path.exists(path) else "missing"
        return None if digest(path) == artifact.sha256 else "changed"
    except (OSError, InvalidInput):
        return "missing"


def read_artifact(root: str, path: str) -> str | None:
    """A stored artifact's text. A path from someone else's history cannot make this read another file."""
    try:
        return read_shown(inside(inside(root, folder_of("").rpartition("/")[0]), os.path.join(root, path)))
    except (OSError, InvalidInput):
        return None


def read_shown(full: str) -> str | None:
    """The start of a text file, masked."""
    if not os.path.isfile(full):
        return None
    with open(full, "rb") as file:
        content = file.read(_MAX_INDEXED)
    text = content.decode(encoding_of(content), "replace")
    return None if "\0" in text else mask(text)[0]


def read_output(root: str, path: str) -> Output:
    full = inside(root, path)
    if ".git" in os.path.relpath(os.path.realpath(full), os.path.realpath(root)).lower().split(os.sep):
        raise InvalidInput(f"{path} is one of git's own files")
    if not os.path.exists(full):
        raise NotFound(f"{path} is not in this work tree")
    if (text := read_shown(full)) is None:
        raise InvalidInput(f"{path} is not text, so it cannot be shown. It is at {full}")
    return Output(path, text, os.path.getsize(full) > _MAX_INDEXED)
