"""Commands that set Passdown up and take it out."""

import json
import os
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from passdown.base.errors import InvalidInput, PassdownError
from passdown.base.strings import count
from passdown.base.values import Json, plain
from passdown.cli.files import import_lines, preview_lines
from passdown.cli.kit import Call, Line, command
from passdown.cli.learning import offer_learning
from passdown.cli.past import kept_line, progress_bar, status_line
from passdown.cli.reflection import progress
from passdown.harnesses import registry

if TYPE_CHECKING:
    from passdown.install.installer import Change


def _change_lines(call: Call, changes: Sequence["Change"], dry_run: bool) -> Iterator[Line]:
    """Commands and agents are many small files, so they are counted by folder."""
    counted: Counter[tuple[str, str, str, str]] = Counter()
    for change in changes:
        path = call.memory.project.relative(change.path).replace(os.path.expanduser("~") + os.sep, "~/")
        folder = next(
            (
                path.partition(f"/{name}/")[0] + f"/{name}/"
                for name in ("commands", "skills", "agents", "prompts", "workflows")
                if f"/{name}/" in path
            ),
            None,
        )
        counted[change.harness, change.action, folder if folder and not change.reason else path, change.reason] += 1
    for (key, action, path, reason), times in counted.items():
        verb = "left alone" if reason else f"would be {action}" if dry_run else action
        detail = f": {reason}" if reason else f" ({count(times, 'file')})" * (times > 1)
        yield [
            (f"{'Cloud' if key == 'cloud' else registry.get(key).title:<11} ", "bold"),
            f"{path} ",
            (verb + detail, "warn" if reason else "dim"),
        ]


def _check(changes: Sequence["Change"]) -> None:
    if failed := [change.path for change in changes if change.action == "failed"]:
        raise PassdownError(f"could not change {', '.join(failed)}; the rest is done")


def _offers(call: Call, yes: bool, dry_run: bool) -> Json:
    """Each thing found is taken with --yes, asked about on a terminal, and otherwise only mentioned."""
    memory, found = call.memory, Json()

    def offer(name: str, what: object, question: str) -> bool:
        taken = not dry_run and (yes or call.ask(question))
        found[name] = {"found": what, "taken": taken}
        if not taken:
            call.tell([[f"{question} ", ("To do so: passdown init --yes", "dim")]])
        return taken

    with suppress(PassdownError):  # no remote, or out of reach
        if (
            not memory.history.version()
            and memory.storage.remote_has_memory()
            and offer("team", True, "The git remote holds your team's memory. Fetch it?")
        ):
            try:
                call.tell([f"Fetched {count(memory.storage.sync(send=False).received, 'event')}."])
            except PassdownError as error:
                memory.notices.append(str(error))

    def offer_import(name: str, files: list[str], what: str) -> None:
        try:
            if offer(name, files, f"Found {what}. Import them?"):
                call.tell(import_lines(memory.storage.import_files(*files)))
            elif dry_run:
                found[name]["coming"] = coming = memory.storage.preview_import(*files)
                call.tell(preview_lines(coming, 5))
        except InvalidInput as error:  # the set-up is done, and the other offers still stand
            found[name]["taken"] = False
            memory.notices.append(f"nothing was imported: {error}")
        call.warn(dry_run=dry_run)

    if files := memory.setup.importable():
        offer_import("files", files, count(len(files), "task, role or history file"))
    for other in memory.setup.other_memories():
        first, more = memory.project.relative(other.files[0]), len(other.files) - 1
        private = ", which as notes `sync` would share" * os.path.isabs(first)
        offer_import(
            other.format, other.files, f"{other.title} in {first}{f' and {more:,} more' * bool(more)}{private}"
        )
    if copies := len(
        memory.storage.undo_import(dry_run=True)
    ):  # it changes the team's history, so `--yes` is not enough
        question = f"Found {count(copies, 'note')} copied from rule files, which agents are told anyway. Clear them?"
        found["copies"] = {"found": copies, "taken": (taken := not (dry_run or yes) and call.ask(question))}
        if taken:
            memory.storage.undo_import()
        call.tell(["Cleared." if taken else [f"{question} ", ("To do so: passdown import --undo", "dim")]])
    if (past := memory.reflection.count()) and offer(
        "transcripts",
        past,
        f"Found {count(past, 'past transcript')} of this repository. Look for lessons and unfinished work?",
    ):
        memory.reflection.summaries(progress=progress)
        recent, lessons = memory.reflection.seed_trail(), memory.lessons.list()
        call.tell(
            [
                f"Briefs now know where {count(recent, 'recent conversation')} stopped. `passdown lesson list` "
                f"has {count(len(lessons), 'lesson')}."
            ]
        )
    return found


@command("init\ninit --harness claude --team")
@click.option(
    "--harness",
    "names",
    multiple=True,
    type=click.Choice(registry.keys(), case_sensitive=False),
    help="Default: all that are found.",
)
@click.option("--shared", is_flag=True, help="Write a set-up to commit, with no absolute path.")
@click.option("--cloud", is_flag=True, help="The same for cloud agents too, with the rules exported.")
@click.option("--team", is_flag=True, help="Add director, engineer, tester and designer agents.")
@click.option("--plugin", is_flag=True, help="Leave Claude Code, Codex and Copilot CLI to their plugin.")
@click.option("--yes", "-y", is_flag=True, help="Import, fetch and read whatever is found. It spends no quota.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
def init(
    call: Call, names: tuple[str, ...], shared: bool, team: bool, plugin: bool, yes: bool, dry_run: bool, cloud: bool
) -> None:
    """Set Passdown up in this repository, for your agents. Safe to repeat."""
    with progress_bar() as indexing:
        done = call.memory.setup.init(
            names, shared=shared, team=team, dry_run=dry_run, progress=indexing, plugin=plugin, cloud=cloud
        )
    lines: list[Line] = [[(f"{'Store':<12}", "bold"), done.store], *_change_lines(call, done.changes, dry_run)]
    lines += ["Nothing to change."] * (bool(done.harnesses) and all(change.action == "kept" for change in done.changes))
    if done.past:
        lines.append([(f"{'Past':<12}", "bold"), status_line(done.past)])
        if not done.past.off and call.memory.settings.trail:
            lines += [f"{'':<12}{line}" for line in textwrap.wrap(kept_line(done.past), 100)]
    lines += [[("Left to you: ", "warn"), f"{step}."] for step in done.left_to_user]
    if done.protocol:
        members = {role: {"prompt": prompt} for role, prompt in done.protocol.items()}
        lines += [
            "\nFor OmO teams, paste each prompt into its member in .omo/teams/*/config.json:",
            json.dumps(members, indent=2),
        ]
    call.tell(lines)
    offers = _offers(call, yes, dry_run)
    call.show({**plain(done), "offers": offers, "learning": {} if dry_run else offer_learning(call, yes)})
    _check(done.changes)


@command("doctor")
def doctor(call: Call) -> None:
    """Check the store, and really run each hook and the MCP server."""
    findings, lines = call.memory.setup.doctor(), list[Line]()
    for finding in findings:
        style = {"ok": "good", "advice": "warn", "problem": "bad"}[finding.status]
        lines.append(
            [
                (f"{finding.status:<9}", style),
                (f"{finding.check}: ", "bold"),
                finding.detail.replace("\n", "\n         "),
            ]
        )
        lines += [f"         Fix: {finding.fix}"] * bool(finding.fix)
    call.show(findings, lines)
    if any(finding.status == "problem" for finding in findings):
        raise click.exceptions.Exit(1)


def _switch(call: Call, on: bool) -> None:
    why = call.memory.setup.switch(on)
    call.show(
        {"on": why is None, "reason": why},
        ["Passdown is on." if why is None else f"Passdown is still off: {why}." if on else "Passdown is off."],
    )


@command("on")
def on(call: Call) -> None:
    """Turn briefs and MCP tools back on, with no restart."""
    _switch(call, True)


@command("off")
def off(call: Call) -> None:
    """Silence briefs and MCP tools in this project."""
    _switch(call, False)


@command("uninstall --dry-run")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
def uninstall(call: Call, dry_run: bool) -> None:
    """Undo `init`. The memory is kept."""
    changes = call.memory.setup.uninstall(dry_run=dry_run)
    call.show(
        {"changes": changes},
        [*_change_lines(call, changes, dry_run), f"The memory is kept in {call.memory.project.folder}"],
    )
    _check(changes)
