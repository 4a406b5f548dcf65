"""Writes a task as `context.md`, in the spelling and order of the file that it came from."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.values import Json
from passdown.formats.document import read_status
from passdown.formats.exchange import context_layout as layout
from passdown.memory.note import Note
from passdown.memory.record import Record, item_key
from passdown.memory.task import LISTS, Task


def stamped(text: str, version: str) -> str:
    return f"{text}\n<!-- passdown: version {version}; leave this line when you edit the file -->\n"


def write(task: Task, state: Record, notes: Sequence[Note]) -> str:
    kept = state.entries("sections")
    preamble = kept.pop("preamble", {}).get("before", "")
    blocks = [*_header(task, state.entries("header")), preamble]
    for name in dict.fromkeys([*([] if "request" in kept else ["request"]), *kept, *layout.SECTIONS]):
        section = kept.get(name) or {"heading": f"## {layout.SECTIONS[name][0]}", "before": "", "after": ""}
        body = "\n".join(_body(name, task, state, notes, section["before"]))
        if body or name in kept:
            blocks.append(
                section["heading"] + "\n" + "\n\n".join(filter(None, (section["before"], body, section["after"])))
            )
    return "\n\n".join(block.rstrip("\n") for block in blocks if block) + "\n"


def _header(task: Task, found: Json) -> list[str]:
    def line(name: str, label: str, value: str) -> str:
        said = (layout.header_of(found.get(name, "")) or ("", ""))[1]
        with suppress(InvalidInput):
            meant = read_status(said) if name == "status" else read_time(said) if name == "created" else said
            if said and (meant == value or name == "session"):
                return str(found[name])
        return f"{label} {' '.join(value.split())}"

    facts = [
        line("session", "Session ID:", task.id),
        line("created", "Created:", task.created_at),
        line("status", "Status:", task.status),
    ]
    return [
        line("title", "# Task Context:", task.feature),
        "\n".join(facts + ([line("parent", "Parent:", task.parent)] if task.parent else [])),
    ]


def _unix(text: str) -> str:
    """A reader takes a bare carriage return for a line's end, so it must be written as one."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _request(text: str) -> str:
    """Quoted, if as it stands it would start a section, swallow the next, or lose its outer white space."""
    lines = (text := _unix(text)).split("\n")
    plain = layout.structure(f"{text}\n\n## next")[0] == [len(lines) + 1] and lines[0].strip() and text == text.rstrip()
    return (
        text if plain and "<!-- passdown" not in text else "\n".join([layout.QUOTED, *(f"> {line}" for line in lines)])
    )


def _body(name: str, task: Task, state: Record, notes: Sequence[Note], before: str) -> Iterator[str]:
    spelling = state.entries("spelling")

    def item(key: str, text: str, usual: str = "- ", *, under: str = name, trust: bool = True) -> str:
        prefix, suffix = spelling.get(f"{under}:{key}", (usual, "")) if trust else (usual, "")
        indent = " " * len(marker[0] if (marker := re.match(r" *\S+ ", prefix)) else "- ")
        return prefix + re.sub(r"\n(?=.)", f"\n{indent}", _unix(text)) + suffix

    entries = state.entries(name)
    if name == "request":
        yield _request(task.request)
    elif name in LISTS:
        yield from (item(key, value) for key, value in entries.items())
    elif name == "criteria":
        for key, (text, done) in zip(entries, task.exit_criteria, strict=True):
            was_done = re.search(r"\[[xX✓✔]\]", spelling.get(f"{name}:{key}", [""])[0]) is not None
            yield item(key, text, "- [x] " if done else "- [ ] ", trust=was_done == done)
    elif name in ("architecture", "priorities"):
        yield from (item(key, value, f"- {layout.label_of(key)}: ") for key, value in entries.items())
    elif name in ("contracts", "adrs"):
        yield from (item(key, _reference(entry)) for key, entry in entries.items())
    elif name == "decision":
        for note in (note for note in notes if note.kind == name):
            text = re.sub(r"(?im)^( *)(\\*Rationale:)", r"\1\\\2", note.text) + (
                f"\nRationale: {note.why}" if note.why else ""
            )
            yield item(item_key(note.text), text, f"- [{note.created_at}] ")
    elif name == "constraint":
        yield from (item(item_key(note.text), note.text) for note in notes if note.kind == name)
    elif name == "progress":
        stages = [item(item_key(stage), stage, under="stages") for stage in task.completed_stages]
        yield from _progress(task, state.entries("header"), stages, before)


def _reference(entry: dict[str, str]) -> str:
    head = ": ".join(entry[field] for field in ("type", "name", "id", "title") if field in entry)
    return (
        head
        + (f" ({entry['status']})" if "status" in entry else "")
        + (f"\nPath: {entry['path']}" if "path" in entry else "")
    )


def _progress(task: Task, found: Json, stages: list[str], before: str) -> Iterator[str]:
    next_step = task.next_step if task.next_step != layout.first_unticked(before) else None
    done = task.current_stage in task.completed_stages and "current stage" not in found  # a file's own line stays
    for label, value in (("Current Stage", None if done else task.current_stage), ("Next Step", next_step)):
        if value:
            said = found.get(label.lower(), "")
            yield said if said.partition(":")[2].strip(" *") == value else f"{label}: {' '.join(value.split())}"
    outputs = [line for key, line in found.items() if key.startswith("output:")]
    for stage, made in task.stage_outputs.items():
        outputs += [
            f"- {' '.join(stage.split())}:",
            *("  - " + _unix(output).replace("\n", "\n    ") for output in made),
        ]
    for label, lines in (("Completed Stages:", stages), ("Stage Outputs:", outputs)):
        if lines or label[:-1].lower() in found:
            yield from ("", found.get(label[:-1].lower(), label), *lines)
