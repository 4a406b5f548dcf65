"""Checks a diff, or a conversation's turn, against the rules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base import faults
from passdown.base.errors import PassdownError
from passdown.base.project import EXPORTED_RULES, OUTBOX
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.check import cases, judge, matching, rules
from passdown.check.changes import Change
from passdown.check.journal import Journal
from passdown.check.judge import Case
from passdown.check.matching import Action, Finding
from passdown.check.overruling import is_quiet
from passdown.code import git_log
from passdown.code.diffs import Hunk
from passdown.memory.note import Note
from passdown.memory.notes import account
from passdown.memory.trigger import Trigger
from passdown.memory.workspace import Workspace
from passdown.models.choosing import choose
from passdown.models.model import Model, NoAnswer, Relay
from passdown.text.tokens import estimate_tokens

_SECONDS, _MOST_JUDGED = 120, 10


class Checked(NamedTuple):
    """`rules` are those that findings name. `decisions` are on record for the changed code, by id. `unjudged` counts
    the rules for these files that only a model could have applied."""

    findings: Sequence[Finding]
    rules: Mapping[str, Note]
    decisions: Mapping[str, str]
    files: int
    unjudged: int
    excused: Sequence[Finding] = ()  # each with the reason that the change gives


def _in_force(workspace: Workspace, change: Change) -> tuple[list[rules.Rule], dict[str, Note]]:
    """With the words of those that were exported, which are taken from a commit and never from the change."""
    workspace.log.catch_up()
    committed = (
        next(git_log.contents(workspace.project.root, [f"{change.trusted}:{EXPORTED_RULES}"]))
        if change.trusted
        else b""
    )
    exported = rules.exported(workspace, committed.decode(errors="replace"))
    known = [rule for rule in rules.in_force(workspace) if rule.home != rules.EXPORTED]
    return [*known, *rules.of_exported(exported)], {note.id: note for note in exported}


def _is_exported(hunk: Hunk) -> bool:
    """A rule's own words and pattern would set it off."""
    return hunk.path == EXPORTED_RULES or hunk.path.startswith(f"{OUTBOX}/")


def _case(
    workspace: Workspace, in_force: Sequence[rules.Rule], hunks: Sequence[Hunk], exported: Mapping[str, Note]
) -> Case:
    privacy = workspace.privacy
    shown = [
        hunk._replace(lines=[line[:1] + privacy.scrubbed(line[1:]) for line in hunk.lines])
        for hunk in hunks
        if not privacy.hides(hunk.path)
    ]
    return cases.case_of(workspace, in_force, [Action("edit", hunks=shown)], exported=exported)


def packet(workspace: Workspace, change: Change) -> str:
    """Empty if there is nothing for a model to judge."""
    in_force, exported = _in_force(workspace, change)
    case = _case(workspace, in_force, change.hunks, exported)
    return judge.question(case).text if case.is_open else ""


def _judged(workspace: Workspace, model: Model, case: Case, most: int) -> list[Finding]:
    question = judge.question(case)
    if not isinstance(model, Relay):
        account.count(workspace.project, "spent", estimate_tokens(question.text))
    return judge.findings(case, model.ask(question), most)


def check(workspace: Workspace, change: Change, harness: str | None, answer: str | None) -> Checked:
    (in_force, exported), hunks = _in_force(workspace, change), [h for h in change.hunks if not _is_exported(h)]
    if not in_force:
        workspace.tell("no rule here has a trigger, so no pattern was applied")
    found = list(matching.on_added(in_force, hunks, excusing=False))
    case = _case(workspace, in_force, hunks, exported)
    model = (
        Relay(answer)
        if answer is not None
        else choose(workspace, harness, None, _SECONDS, Counter())
        if harness
        else None
    )
    if model and (case.is_open or answer is not None):
        found += _judged(workspace, model, case, _MOST_JUDGED)
    excuses = matching.excuses(hunks)
    excused = [each._replace(text=excuses[each[1:3]]) for each in found if each[1:3] in excuses]
    found = [each._replace(text=clip(mask(each.text)[0], 300)) for each in found if each[1:3] not in excuses]
    named = {each.note for each in (*found, *excused)}
    notes = rules.as_notes(workspace, [rule for rule in in_force if rule.id in named and rule.id not in exported])
    notes |= {id: note for id, note in exported.items() if id in named}
    return Checked(
        sorted(found, key=lambda each: each[1:3]),
        notes,
        case.decisions,
        len({hunk.path for hunk in hunks}),
        0 if model else len(case.rules),
        excused,
    )


def check_turn(workspace: Workspace, conversation: str, n: int) -> None:
    """For a hook that asked. Whatever comes of it, the hook is let go."""
    from passdown.harnesses import registry

    with account.rules_file(workspace.project, 5) as file:
        journal = Journal(file, conversation)
        if (entry := journal.get(n)) is None or entry.mark != "asked":
            return
        case, found = Case({}, {}, ()), list[Finding]()
        try:
            settings = workspace.settings
            if not (settings.auto_check and workspace.may_recall()):
                return
            in_force = [
                rule
                for rule in rules.in_force(workspace)
                if not is_quiet(rule, file.firings(rule=rule.id), conversation)
            ]
            armed = {rule.id for rule in rules.in_force(workspace)}
            case = cases.case_of(workspace, in_force, journal.actions(before=n), entry.closing, [conversation])
            heard = {
                id
                for id in case.decisions
                if id in armed or is_quiet(rules.Rule(id, Trigger()), file.firings(rule=id), conversation)
            }
            case = case._replace(decisions={id: text for id, text in case.decisions.items() if id not in heard})
            if case.is_open:
                own = next((each for each in registry.known() if each.name == entry.call), None)
                model = choose(workspace, None, None, _SECONDS, Counter([own.name] if own else []))
                if not account.may_spend("checking", estimate_tokens(judge.question(case).text), settings.check_tokens):
                    raise NoAnswer(f"today's {settings.check_tokens:,} tokens are spent; `check_tokens` sets that cap")
                found = _judged(workspace, model, case, judge.MOST_FINDINGS)
        except (PassdownError, OSError) as error:
            faults.record(workspace.project, "check", f"a turn went unchecked: {error}")
        finally:
            words = {each.note: case.decisions[each.note] for each in found if each.note in case.decisions}
            journal.replace(entry._replace(mark="judged", closing="", findings=[*entry.findings, *found], words=words))
