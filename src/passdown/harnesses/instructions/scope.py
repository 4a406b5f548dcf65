"""Where an instruction file applies, from its place and its front matter. That is seldom valid YAML, so no parser of
YAML reads it: `globs: *.ts,*.tsx` is how Cursor itself writes it.
"""

import os
import re
from typing import NamedTuple

from passdown.harnesses.instructions.files import folder_of

MAX_GLOBS = 200
_FRONT = r"\s*---[ \t]*\n(?=\s*(?:#.*\n\s*)*(?:[\w-]+ *:|---))((?:.*\n){0,300}?)---[ \t]*(?:\n|\Z)"
_EVERYTHING = ("*", "**", "**/*", "*.*", "**/*.*", "**/**", ".")


class Scope(NamedTuple):
    """No `files` means the whole project. An `occasion` is when to apply a file that no harness loads unasked."""

    files: tuple[str, ...]
    occasion: str
    topic: str  # what its name says it is about, where no files do
    body: str  # with blank lines in place of the front matter


def read(text: str, name: str) -> Scope:
    """`name` is the file's path from the project's root."""
    fields: dict[str, str] = {}
    at = 0
    while "---" in text and (front := re.compile(_FRONT).match(text, at)):  # Cursor may put an empty one above another
        found = re.findall(r"(?m)^ *([\w-]+) *:(.*(?:\n(?! *[\w-]+ *:).+|\n(?=\n))*)", front[1])
        fields |= {key.lower(): value.strip() for key, value in found if value.strip()}
        at = front.end()
    always = fields.get("alwaysapply", "").strip("\"'").lower().startswith("true")
    globs = [] if always else _globs(fields.get("globs") or fields.get("paths") or fields.get("applyto") or "")
    occasion = ""
    is_copilots = name.lower().endswith(".instructions.md")
    if is_copilots and re.search("(?:cloud|coding)-agent", fields.get("excludeagent", "")):
        return Scope((), "", "", "")  # it is for the reviewer alone
    if (is_copilots or (name.lower().endswith(".mdc") and at)) and not (always or globs):
        about = " ".join(fields.get("description", "").lstrip(">|-").split()).strip("\"'. ")
        occasion = about or os.path.basename(name).partition(".")[0].replace("-", " ").replace("_", " ")
    folder = folder_of(name) or ""
    if not globs or any(glob in _EVERYTHING for glob in globs):
        files = [folder] if folder else []
    else:
        files = [glob if glob.startswith(folder) else folder + glob for glob in globs]
    topic = "" if files or occasion else os.path.basename(name).partition(".")[0]
    return Scope(tuple(dict.fromkeys(files)), occasion, topic, "\n" * text.count("\n", 0, at) + text[at:])


def _globs(value: str) -> list[str]:
    """From a list in either of YAML's spellings, or a text with commas. A note's files cannot say `!not these`."""
    value = re.sub(r"(?m)(?:^|[ \t])#.*|^[ \t]*- ", "", value).strip()
    value = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    listed = (item.strip(" \t\"'`") for item in re.findall(r"(?:\{[^{}\n]*\}|[^,\n])+", value))
    globs = [item.removeprefix("./").lstrip("/") for item in listed if item not in ("", "null", "~") and item[0] != "!"]
    done: list[str] = []
    while globs and len(done) < MAX_GLOBS:
        glob = globs.pop(0)
        if braces := re.search(r"\{([^{}]*)\}", glob):
            globs[:0] = (glob[: braces.start()] + each.strip() + glob[braces.end() :] for each in braces[1].split(","))
        else:
            done.append(glob or ".")
    return done
