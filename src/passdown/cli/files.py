"""Commands that read and write files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from passdown.base.errors import Conflict
from passdown.base.strings import count
from passdown.cli.kit import Call, Line, command, print_file
from passdown.cli.lines import note_line, task_line

if TYPE_CHECKING:
    from passdown.formats.importing import Imported
    from passdown.formats.preview import Preview

_SEEN_WITH = {"beads": "task ready", **dict.fromkeys(("rules", "engram", "claude-mem", "mcp-memory"), "notes")}


def _read(done: Sequence["Imported"]) -> str:
    return ", ".join(f"{name} ({times})" for name, times in Counter(entry.format for entry in done).items())


def import_lines(done: Sequence["Imported"]) -> list[Line]:
    events, talks = sum(entry.events for entry in done), sum(entry.conversations for entry in done)
    added = [count(events, "new event")] * bool(events) + [f"{count(talks, 'conversation')} for the past"] * bool(talks)
    seen_with = dict.fromkeys(_SEEN_WITH[entry.format] for entry in done if entry.events and entry.format in _SEEN_WITH)
    hint = f" See {' and '.join(f'`passdown {name}`' for name in seen_with)}." * bool(seen_with)
    return [[f"Read {_read(done)}: {', '.join(added) or 'nothing new'}.", (hint, "dim")]]


def _tally(names: list[str]) -> str:
    return ", ".join(f"{times:,} {name.replace('_', ' ')}" for name, times in Counter(names).most_common())


def preview_lines(coming: "Preview", most: int) -> Iterator[Line]:
    """The open ones are listed first."""
    known, talks = set(coming.changed), sum(entry.conversations for entry in coming.files)
    tasks, notes = [t for t in coming.tasks if t.id not in known], [n for n in coming.notes if n.id not in known]
    said = [
        tasks and f"add {count(len(tasks), 'task')} ({_tally([task.status for task in tasks])})",
        notes and f"add {count(len(notes), 'note')} ({_tally([n.kind if n.is_open else n.status for n in notes])})",
        known and f"change {len(known):,} that {'is' if len(known) == 1 else 'are'} here",
        talks and f"add {count(talks, 'conversation')} to the past",
    ]
    rest = "add " + count(events, "event") if (events := sum(entry.events for entry in coming.files)) else "add nothing"
    yield f"Importing {_read(coming.files)} would {'; '.join(s for s in said if isinstance(s, str)) or rest}."
    first_tasks = sorted(coming.tasks, key=lambda task: (not task.is_open, bool(task.hold)))[:most]
    first_notes = sorted(coming.notes, key=lambda note: not note.is_open)[:most]
    yield from map(task_line, first_tasks)
    yield from map(note_line, first_notes)
    if more := len(coming.tasks) + len(coming.notes) - len(first_tasks) - len(first_notes):
        yield (f"… and {more:,} more, which `passdown import --dry-run --json` lists.", "dim")


@command("import .beads CLAUDE.md notes.jsonl\nimport --dry-run", "import")
@click.argument("paths", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Only show what would come: with no PATHS, of all that `init` offers.")
@click.option("--as", "read_as", metavar="FORMAT", help="`rules` reads Markdown of any name as rules, one note each.")
@click.option(
    "--undo",
    is_flag=True,
    help="Resolve the notes that came from instruction files: these, or all that are still in one.",
)
def import_(call: Call, paths: tuple[str, ...], dry_run: bool, read_as: str | None, undo: bool) -> None:
    """Take in files or folders, from Passdown or another tool.

    It reads Beads, Engram, claude-mem, the MCP memory server's file and instruction files such as CLAUDE.md; also
    context.md, task.json, a role's context.json, session.json, notes as JSONL, pm-cli's history, and Passdown's own
    exports and backups. If one file is damaged, nothing is imported.
    """
    setup, storage = call.memory.setup, call.memory.storage
    if undo:
        notes = storage.undo_import(*paths, dry_run=dry_run)
        call.show(notes, [f"{'Would resolve' if dry_run else 'Resolved'} {count(len(notes), 'imported note')}."])
    elif dry_run:
        files = paths or (*setup.importable(), *(file for offer in setup.other_memories() for file in offer.files))
        coming = storage.preview_import(*files, read_as=read_as if paths else None)
        call.show(coming, preview_lines(coming, 40) if files else ["Nothing new was found to import."])
        call.warn(dry_run=True)
    elif paths:
        done = storage.import_files(*paths, read_as=read_as)
        call.show(done, import_lines(done))
    else:
        raise click.UsageError("give the files or folders to import; --dry-run shows what can be found here")


@command("export > history.jsonl\nexport --format context.md --to .tmp\nexport --rules")
@click.option(
    "--format", default="history", help="history, notes, context.md, task.json, context.json, session.json or beads."
)
@click.option("--to", metavar="DIR", help="Without it, a single file is printed.")
@click.option("--task", help="Only this task.")
@click.option("--rules", is_flag=True, help="Keep the accepted rules in AGENTS.md and the harnesses' scoped files.")
@click.option("--check", is_flag=True, help="With --rules: write nothing, and fail if they are out of date.")
def export(call: Call, format: str, to: str | None, task: str | None, rules: bool, check: bool) -> None:
    """Write the memory as files."""
    if (rules and (to or task or format != "history")) or (check and not rules):
        raise click.UsageError("--rules takes no other option than --check, and --check needs --rules")
    if rules:
        changed = call.memory.storage.export_rules(check=check)
        call.show(changed, changed or ["The exported rules are up to date."])
        if changed and check:
            raise Conflict("the exported rules are out of date: run `passdown export --rules`, and commit the result")
        return
    if to:
        written = call.memory.storage.export(to, format, task=task)
        call.show(written, written)
        return
    files = list(call.memory.storage.render(format, task=task))
    if call.json:
        call.show([{"path": path, "text": text} for path, text in files])
    elif len(files) > 1:
        raise click.UsageError(f"that is {len(files)} files: give --to DIR, or --task")
    elif files:
        print_file(files[0][1])
