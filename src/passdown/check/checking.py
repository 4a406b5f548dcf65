"""Checks a diff, or a conversation's turn, against the rules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base import faults
from passdown.base.errors import InvalidInput, PassdownError
from passdown.base.git import GitError, git_answer, run_git
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.check import cases, judge, matching, rules
from passdown.check.journal import Journal
from passdown.check.judge import Case
from passdown.check.matching import Deed, Finding
from passdown.check.overruling import is_quiet
from passdown.code import diffs, versions
from passdown.code.diffs import Hunk
from passdown.memory.note import Note
from passdown.memory.notes import account
from passdown.memory.trigger import Trigger
from passdown.memory.workspace import Workspace
from passdown.models.choosing import choose
from passdown.models.model import Model, NoAnswer, Relay
from passdown.text.tokens import estimate_tokens

MAX_DIFF = 64 << 20  # characters
_SECONDS, _MOST_JUDGED = 120, 10
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "-M")


class Checked(NamedTuple):
    """`rules` are those that findings name. `decisions` are on record for the changed code, by id. `unjudged` counts
    the rules for these files that only a model could have applied."""

    findings: Sequence[Finding]
    rules: Mapping[str, Note]
    decisions: Mapping[str, str]
    files: int
    unjudged: int


def _git_diff(workspace: Workspace, base: str | None, staged: bool) -> list[Hunk]:
    root = workspace.project.root
    if not workspace.project.git:
        raise InvalidInput("this is no git repository: give a diff on standard input, with -")
    if base is None:
        start = workspace.project.commit or git_answer(root, "hash-object", "-t", "tree", "--stdin") or "HEAD"
    elif (named := git_answer(root, "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}")) is None:
        raise InvalidInput(f"{clip(base, 80)!r} names no commit here; fetch it first")
    elif (start := git_answer(root, "merge-base", named, "HEAD") or "") == "":
        raise GitError(f"{clip(base, 80)} and HEAD share no commit here; a shallow clone needs `git fetch --unshallow`")
    hunks = diffs.parse(
        run_git(root, *_DIFF, *["--cached"] * staged, start, "--", offline=True).decode(errors="replace")
    )
    new = "" if staged else run_git(root, "ls-files", "-z", "--others", "--exclude-standard").decode(errors="replace")
    return hunks + [
        hunk
        for path in new.split("\0")
        if path
        for hunk in diffs.between(path, "", versions.content_of(root, path), numbered=True)
    ]


def change(workspace: Workspace, diff: str | None, base: str | None, staged: bool) -> list[Hunk]:
    if (diff is not None) + (base is not None) + staged > 1:
        raise InvalidInput("give one of a diff, --base and --staged")
    if diff is None:
        return _git_diff(workspace, base, staged)
    if len(diff) > MAX_DIFF:
        raise InvalidInput(f"the diff is over the limit of {MAX_DIFF >> 20} MB")
    if not (hunks := diffs.parse(diff.removeprefix("\ufeff"))) and diff.strip() and "diff --git" not in diff:
        raise InvalidInput("that is no unified diff")
    return hunks


def _case(workspace: Workspace, in_force: Sequence[rules.Rule], hunks: Sequence[Hunk]) -> Case:
    privacy = workspace.privacy
    shown = [
        hunk._replace(lines=[line[:1] + privacy.scrubbed(line[1:]) for line in hunk.lines])
        for hunk in hunks
        if not privacy.hides(hunk.path)
    ]
    return cases.case_of(workspace, in_force, [Deed("edit", hunks=shown)])


def packet(workspace: Workspace, hunks: Sequence[Hunk]) -> str:
    """Empty if there is nothing for a model to judge."""
    workspace.log.catch_up()
    case = _case(workspace, rules.in_force(workspace), hunks)
    return judge.question(case).text if case.is_open else ""


def _judged(workspace: Workspace, model: Model, case: Case, most: int) -> list[Finding]:
    question = judge.question(case)
    if not isinstance(model, Relay):
        account.count(workspace.project, "spent", estimate_tokens(question.text))
    return judge.findings(case, model.ask(question), most)


def check(workspace: Workspace, hunks: Sequence[Hunk], harness: str | None, answer: str | None) -> Checked:
    workspace.log.catch_up()
    in_force = rules.in_force(workspace)
    found = [each._replace(text=clip(mask(each.text)[0], 300)) for each in matching.on_added(in_force, hunks)]
    case = _case(workspace, in_force, hunks)
    model = (
        Relay(answer)
        if answer is not None
        else choose(workspace, harness, None, _SECONDS, Counter())
        if harness
        else None
    )
    if model and (case.is_open or answer is not None):
        found += _judged(workspace, model, case, _MOST_JUDGED)
    named = {each.note for each in found}
    notes = rules.as_notes(workspace, [rule for rule in in_force if rule.id in named])
    return Checked(
        sorted(found, key=lambda each: each[1:3]),
        notes,
        case.decisions,
        len({hunk.path for hunk in hunks}),
        0 if model else len(case.rules),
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
            case = cases.case_of(workspace, in_force, journal.deeds(before=n), entry.closing, [conversation])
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
