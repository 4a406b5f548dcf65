"""Commands that try the rules: on a diff, and on past conversations."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from passdown import __version__
from passdown.base.clock import local
from passdown.base.errors import PassdownError
from passdown.base.strings import clip, count
from passdown.cli.kit import Call, Line, command, ending_cleanly, input_in, print_encoded, print_file, warn

if TYPE_CHECKING:
    from passdown.check.checking import Checked
    from passdown.replay.replaying import Replay

_FOUND, _COULD_NOT_RUN = 1, 2


def _lines(checked: "Checked") -> Iterator[Line]:
    from passdown.display.annotations import place, rule_of

    for finding in checked.findings:
        yield [(f"{place(finding)}: ", "bold"), finding.text]
        yield [(f"  {finding.note[:8]}  ", "id"), rule_of(checked, finding)]
    for finding in checked.excused:
        yield (f"{place(finding)}: excused from {finding.note[:8]}: {clip(finding.text, 200)}", "dim")
    if decisions := [
        (id, text) for id, text in checked.decisions.items() if all(each.note != id for each in checked.findings)
    ]:
        yield ("On record for this code:", "dim")
        for id, text in decisions:
            yield [(f"  {id[:8]}  ", "id"), clip(text, 300)]
    unjudged = f" Not applied: {count(checked.unjudged, 'judged rule')}; --with HARNESS asks your model."
    total = f"{count(len(checked.findings), 'finding')} in {count(checked.files, 'changed file')}."
    yield total + unjudged * bool(checked.unjudged)


@command("check\ncheck --base origin/main --with claude\ncheck --staged --format sarif")
@click.argument("source", metavar="[-]", type=click.Choice(["-"]), required=False)
@click.option("--base", metavar="REF", help="All that differs from where this branch left REF.")
@click.option("--staged", is_flag=True, help="Only what is staged.")
@click.option("--with", "harness", metavar="HARNESS", help="Have its model apply the judged rules, on your quota.")
@click.option("--packet", is_flag=True, help="Print what a model is asked, to give to any model yourself.")
@click.option("--answer", metavar="FILE", help="Take in a model's answer to the packet; - is standard input.")
@click.option("--format", "form", type=click.Choice(["text", "github", "sarif"], case_sensitive=False), default="text")
@click.option("--background", type=(str, int), hidden=True)
def check(
    call: Call,
    source: str | None,
    base: str | None,
    staged: bool,
    harness: str | None,
    packet: bool,
    answer: str | None,
    form: str,
    background: tuple[str, int] | None,
) -> None:
    """Apply the rules to your changes, or to a diff on standard input.

    Exits 0 if they are clean, 1 with findings, and 2 if it could not run.
    """
    from passdown.check.changes import MAX_DIFF
    from passdown.display import annotations

    if packet + (answer is not None) + bool(harness) > 1 or source == answer == "-":
        raise click.UsageError("give one of --with, --packet and --answer, and read standard input once")
    try:
        with ending_cleanly():
            if background:
                return call.memory.check_turn(*background)
            diff = source and input_in(source, MAX_DIFF, strict=False)
            if packet:
                text = call.memory.check_packet(diff, base=base, staged=staged)
                return (
                    call.show({"text": text})
                    if call.json
                    else print_file(f"{text}\n")
                    if text
                    else warn("there is nothing for a model to judge")
                )
            checked = call.memory.check(
                diff, base=base, staged=staged, harness=harness, answer=answer and input_in(answer)
            )
    except (PassdownError, OSError) as error:
        warn(str(error))
        raise click.exceptions.Exit(_COULD_NOT_RUN) from error
    if form == "sarif" and not call.json:
        print_encoded(json.dumps(annotations.sarif(checked, __version__), indent=2, ensure_ascii=False))
    else:
        call.show(checked, annotations.github(checked) if form == "github" else _lines(checked))
    call.warn()
    raise click.exceptions.Exit(_FOUND * bool(checked.findings))


def replay_lines(replay: "Replay", examples: int = 2) -> Iterator[Line]:
    for rule in replay.rules:
        yield [(f"{rule.id[:8]}  ", "id"), clip(rule.text, 200)]
        yield (f"{'':<10}{rule.in_words()}", "good" if rule.corrected else "dim")
        for each in rule.examples[:examples]:
            yield (
                f"{'':<10}{local(each.at, day=True)} {each.conversation[:8]}:{each.line}  {clip(each.what, 100)}",
                "dim",
            )
            yield from [f'{"":<12}then you: "{clip(each.said, 100)}"'] * (each.corrected and bool(each.said))


@command("replay --days 30")
@click.option("--days", type=click.IntRange(1, 1_000_000), help="Only so far back. Default: all that is kept.")
def replay(call: Call, days: int | None) -> None:
    """Show what today's rules would have done in past conversations."""
    found = call.memory.replay(days)
    read = (
        f"{count(len(found.rules), 'rule')}, against {count(found.turns, 'turn')} of "
        f"{count(found.conversations, 'conversation')}."
    )
    none = (
        "No rule has a trigger yet. `passdown learn` proposes some, and `passdown note --help` shows how to write one."
    )
    call.show(found, [*replay_lines(found), read] if found.rules else [none])
