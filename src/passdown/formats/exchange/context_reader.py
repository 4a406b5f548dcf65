"""Reads a task's `context.md`. What it does not understand, and how the rest was spelled, is kept for the export."""

import os
import re
from collections import Counter, defaultdict
from contextlib import suppress

from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.strings import check_text, field_name
from passdown.base.values import Json
from passdown.formats.document import Document, line_of, located, read_status, task_id_from
from passdown.formats.exchange import context_layout as layout
from passdown.memory.note import Note, kind_name
from passdown.memory.record import item_key
from passdown.memory.task import LISTS
from passdown.memory.tasks.details import entry_key

_MARKER = re.compile(r" {0,3}(?:[-*+]|\d+[.)])[ \t]")
_TELLING = frozenset({"request", "context_files", "reference_files", "files", "criteria"})  # few other texts have two


def has_header(text: str) -> bool:
    """Whether it opens as only a context.md does. Every export does."""
    opening = re.split(r"(?m)^##|^```", text[:4000], maxsplit=1)[0].replace("\xa0", " ")
    named = any((layout.header_of(line) or ("",))[0] == "session" for line in opening.split("\n"))
    return named or bool(re.search(r"(?im)^ {0,3}#\s+task context\b", opening) or layout.VERSION.search(text))


def _check_is_context(text: str, path: str) -> None:
    """Any Markdown could be read as a request, so under another name it must show what it is."""
    if os.path.basename(path).lower() == "context.md" or not text.strip() or has_header(text):
        return
    lines = text.split("\n")
    headings = [lines[start] for start in layout.structure(text)[0]]
    if len(_TELLING.intersection(map(layout.section_of, headings))) < 2 and not any(
        "current request" in heading.lower() for heading in headings
    ):
        raise InvalidInput(
            f"{path}, line 1: this Markdown is neither a task's context.md (it has no `# Task Context:`, `Session ID:` "
            "or `## Current Request`) nor named as an instruction file, such as AGENTS.md. To take it as rules, one "
            "note each, use `passdown import --as rules`; to take it as a task, name it context.md"
        )


def read(text: str, path: str) -> Document:
    if "\xa0" in text:  # pasted from a web page, it would hide a heading or a list from the parser
        text = re.sub(r"(?m)^[ \xa0#>*+\d.\[\]xX-]+", lambda start: start[0].replace("\xa0", " "), text)
    _check_is_context(text, path)
    version = layout.VERSION.search(text)
    return _Reader(layout.VERSION.sub("", text), path).read()._replace(version=version[1] if version else None)


def _trimmed(lines: list[str]) -> str:
    filled = [n for n, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""


class _Reader:
    def __init__(self, text: str, path: str) -> None:
        self.text, self.path, self.lines = text, path, text.split("\n")
        self.headings, self.items = layout.structure(text)
        self.fields: Json = {"status": "in_progress", "stage": None, "next_step": None}
        self.sets: dict[str, Json] = defaultdict(dict)
        self.notes: list[Note] = []
        self.id = ""
        self.repeats: Counter[str] = Counter()

    def read(self) -> Document:
        if not self.text.strip():
            raise InvalidInput(f"{self.path}, line 1: the file is empty")
        bounds = [*self.headings, len(self.lines)]
        preamble = self._header(bounds[0])
        names = [layout.section_of(self.lines[start]) for start in self.headings]
        if (
            "request" not in names and "session" not in self.sets["header"]
        ):  # with no template, what comes first is the request
            if preamble:
                self.fields["request"], preamble = preamble, ""
            elif names and names[0] is None:
                names[0] = "request"
        if preamble:
            self.sets["sections"]["preamble"] = {"heading": "", "before": preamble, "after": ""}
        for name, start, end in zip(names, bounds, bounds[1:], strict=False):
            self._section(name, start, end)
        self.fields["request"] = self.fields.get("request") or self.fields["feature"]
        try:
            check_text(self.fields["request"], "the request")
        except InvalidInput as error:
            raise located(self.path, line_of(self.text, self.fields["request"][:40]), error) from error
        return Document(f"task:{self.id}", "context.md", self.fields, dict(self.sets), self.notes)

    def _header(self, end: int) -> str:
        """Reads the header's lines, and returns what else stands before the first section."""
        rest, found = [], {}
        for number, line in enumerate(self.lines[:end], 1):
            if (header := layout.header_of(line)) is None or header[0] in found:
                rest.append(line)
                continue
            name, value = header
            self.sets["header"][name] = line.strip()
            try:
                read = {
                    "session": task_id_from,
                    "parent": task_id_from,
                    "created": read_time,
                    "status": read_status,
                }.get(name, str)
                found[name] = read(value)
            except InvalidInput as error:
                raise located(self.path, number, error) from error
        folder, file = os.path.split(os.path.abspath(self.path))
        self.id = found.get("session") or task_id_from(
            os.path.basename(folder) if file.lower() == "context.md" else file.rpartition(".")[0]
        )
        if "created" not in found and (dated := re.search(r"\d{4}-\d\d-\d\d", self.id)):
            with suppress(InvalidInput):
                found["created"] = read_time(dated[0])
        self.fields["feature"] = found.get("title", self.id)
        self.fields |= {
            field: found[name]
            for name, field in (("created", "created_at"), ("status", "status"), ("parent", "parent"))
            if name in found
        }
        return _trimmed(rest)

    def _section(self, name: str | None, start: int, end: int) -> None:
        heading, body = self.lines[start].strip(), self.lines[start + 1 : end]
        key, before, after = name, body, list[str]()
        if name is None or name in self.sets["sections"]:
            key = item_key(heading, str(self.repeats[heading]))
            self.repeats[heading] += 1
        if name == "request" and key == name:
            request = _trimmed(body)
            quoted = request.startswith(layout.QUOTED)
            request = request if quoted else request.rstrip()
            self.fields["request"] = "\n".join(line[2:] for line in request.split("\n")[1:]) if quoted else request
            before = []
        elif name == "progress":
            before = self._progress(start + 1, end)
        elif name and name != "request":
            before, after = self._list(name, start + 1, end)
        self.sets["sections"][key or ""] = {"heading": heading, "before": _trimmed(before), "after": _trimmed(after)}

    def _item(self, start: int) -> tuple[str, str]:
        """An item's marker, and its text with the indentation of its later lines taken off."""
        first, *rest = map(str.rstrip, _trimmed(self.lines[start : self.items[start]]).split("\n"))
        marker = found[0] if (found := _MARKER.match(first)) else first
        return marker, "\n".join(
            [first[len(marker) :], *(re.sub(f"^ {{0,{len(marker)}}}", "", line) for line in rest)]
        ).rstrip()

    def _list(self, name: str, at: int, end: int) -> tuple[list[str], list[str]]:
        left: tuple[list[str], list[str]] = [], []
        taken = False
        while at < end:
            stop = min(self.items.get(at, at + 1), end)
            marker, text = self._item(at) if at in self.items else ("", "")
            if text.strip(" .()_*").lower() not in ("", "none", "n/a", "none yet", "tbd") and self._entry(
                name, marker, text
            ):
                taken = True
            else:
                left[taken].extend(self.lines[at:stop])
            at = stop
        return left

    def _keep(self, name: str, key: str, value: object, prefix: str, usual: str = "- ", suffix: str = "") -> bool:
        """False for a repeated entry, which then stays as plain text."""
        if key in self.sets[name]:
            return False
        self.sets[name][key] = value
        if prefix != usual or suffix:
            self.sets["spelling"][f"{name}:{key}"] = [prefix, suffix]
        return True

    def _entry(self, name: str, marker: str, text: str) -> bool:
        if name in LISTS:
            tick = "`" if re.fullmatch("`[^`]+`", text) else ""
            value = text.strip("`") if tick else text
            return self._keep(name, item_key(value), value, marker + tick, suffix=tick)
        if name == "criteria":
            box = re.match(r"\[([ xX✓✔]?)\] ", text)
            value, done = text[box.end() :] if box else text, bool(box and box[1].strip())
            kept = self._keep(
                name, item_key(value), value, marker + (box[0] if box else ""), "- [x] " if done else "- [ ] "
            )
            self.sets["done"].setdefault(item_key(value), done)
            return kept
        if name in ("architecture", "priorities"):
            pair = re.fullmatch(r"(?s)([^:\n]{1,60}:\** +)(\S.*)", text)
            label = field_name(pair[1]) if pair else ""
            return bool(
                pair and label and self._keep(name, label, pair[2], marker + pair[1], f"- {layout.label_of(label)}: ")
            )
        if name in ("contracts", "adrs"):
            return self._reference(name, marker, text)
        return self._note(name, marker, text)

    def _reference(self, name: str, marker: str, text: str) -> bool:
        shape = (
            r"(?:(?P<type>[^:\n]+): )?(?P<name>.+?)(?: \((?P<status>[^()\n]+)\))?"
            if name == "contracts"
            else r"(?P<id>[^:\n]+)(?:: (?P<title>.+))?"
        )
        if len(text) > 2000 or not (found := re.fullmatch(shape + r"(?:\n *Path: (?P<path>.+))?", text)):
            return False
        entry = {field: value for field, value in found.groupdict().items() if value}
        return self._keep(name, entry_key(name, entry), entry, marker)

    def _note(self, kind: str, marker: str, text: str) -> bool:
        prefix, created, why = marker, self.fields.get("created_at", ""), None
        if kind == "decision":
            if dated := re.match(r"\[([^\]\n]{6,40})\] ", text):
                with suppress(InvalidInput):
                    created, prefix, text = read_time(dated[1]), marker + dated[0], text[dated.end() :]
            text, *reason = re.split(r"(?i)\n *Rationale: ?", text, maxsplit=1)
            text, why = (
                re.sub(r"(?im)^( *)\\(\\*Rationale:)", r"\1\2", text),
                reason[0] if reason and reason[0].strip() else None,
            )
        if not text.strip() or any(note.text == text and note.kind == kind for note in self.notes[-200:]):
            return False
        self.notes.append(Note("", kind_name(kind), text, why, self.id, created_at=created))
        if prefix != (f"- [{created}] " if kind == "decision" else "- "):
            self.sets["spelling"][f"{kind}:{item_key(text)}"] = [prefix, ""]
        return True

    def _progress(self, at: int, end: int) -> list[str]:
        left, under = [], ""
        while at < end:
            line, stop = self.lines[at], at + 1
            label, _, value = (part.strip(" *") for part in line.partition(":"))
            if at in self.items and under:
                stop = self._stage(under, at, min(self.items[at], end))
            elif label.lower() in ("current stage", "next step") and value:
                self.fields["stage" if label.lower() == "current stage" else "next_step"] = value
                self.sets["header"][label.lower()] = line.strip()
            elif label.lower() in ("completed stages", "stage outputs") and not value:
                under = label.lower()
                self.sets["header"][under] = line.strip()
            else:
                left.append(line)
                under = "" if line.strip() else under
            at = stop
        self.fields["next_step"] = self.fields["next_step"] or layout.first_unticked("\n".join(left))
        return left

    def _stage(self, under: str, start: int, end: int) -> int:
        """Reads one item of a stage list, and returns the line after it. A label may follow with no blank line."""
        stop = next((n for n in range(start + 1, end) if self.lines[n][:1].strip()), end)
        self.items[start] = stop
        marker, text = self._item(start)
        if under == "completed stages":
            self._keep("stages", item_key(text), text, marker)
            return stop
        stage, *outputs = re.split(r"\n *[-*+] ", text)
        for output in outputs:
            output = output.replace("\n  ", "\n")
            self.sets["outputs"][item_key(stage.removesuffix(":"), output)] = [stage.removesuffix(":"), output]
        if not outputs:
            self.sets["header"][f"output:{item_key(text)}"] = marker + text
        return stop
