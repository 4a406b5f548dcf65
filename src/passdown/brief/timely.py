"""Notes for one moment: a prompt coming in, a file being touched, a command about to run."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence

from passdown.base.globs import matches
from passdown.base.project import EXPORTED_RULES
from passdown.memory.note import KINDS, Note, from_view, is_from_instructions, is_one_path, path_key
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.sqlite import Database
from passdown.text.everyday import COMMONPLACE

PER_PROMPT, PER_FILE = 3, 6
_FILE_KINDS = ("exclusion", "failure", "constraint", "decision", "risk", "lesson")
_RULES = ("exclusion", "constraint", "failure")
_MAX_PROMPT, _LOOKED_AT, _FEW_RULES = 2000, 10, 500


def _strong(db: Database, prompt: str, kinds: Sequence[str], candidates: Sequence[Note]) -> list[Note]:
    from passdown.search import ranking
    from passdown.search.duplicates import covers
    from passdown.text import words

    commonplace = words.stems(COMMONPLACE) | {"not"}
    if not (asked := words.stems(prompt) - commonplace):
        return []
    strong: list[Note] = []
    named = {path_key(word.strip("`'\"(),:?").rstrip(".")) for word in prompt.split()}
    common = None
    for note in candidates:
        own = (words.stems(note.text) | words.stems(note.why or "")) - commonplace
        shared = len(asked & own)
        # Two words in common can be chance unless they are much of both texts; the more there are, the less so.
        if fits := shared >= 2 and shared**2 >= max(0.25 * len(asked) * min(len(own), 25) ** 0.5, len(own) / 3):
            common = ranking.common_stems(db, prompt, kinds) if common is None else common
            fits = len(asked & own - common) >= 2 or shared >= max(4, 0.75 * min(len(asked), len(own)))
        if (fits or not named.isdisjoint(note.files)) and not any(covers(other, note) for other in strong):
            strong.append(note)
    return strong


def _starts(stems: Collection[str]) -> set[str]:
    """To look for in a note's plain text: stemming every note would take too long."""
    return {stem[: max(2, len(stem) - 1)] for stem in stems}


def _likeliest(prompt: str, rows: Sequence[view.Found]) -> list[Note]:
    """By the words that they share with the prompt. The index would pass over words that many other notes hold."""
    from passdown.text import words

    asked = words.stems(prompt) - words.stems(COMMONPLACE)
    starts = _starts(asked)
    lowered = ((row[2].lower(), row[2]) for row in rows)
    near = sorted(
        ((sum(s in text for s in starts) + 2 * (not text.isascii()), v) for text, v in lowered), key=lambda p: -p[0]
    )
    notes = [from_view(value) for shared, value in near[: 5 * _LOOKED_AT] if shared]
    said = {note.id: words.stems(" ".join([note.text, note.why or "", *note.files])) for note in notes}
    return sorted(notes, key=lambda note: -len(asked & said[note.id]))[:_LOOKED_AT]


def matching(db: Database, prompt: str) -> list[Note]:
    """Only notes that match strongly: for most prompts, none.

    Rules are sought by themselves, so that no number of facts can hide one. Of the rest only the best few count, or
    each repetition of a prompt would bring worse ones.
    """
    prompt, present = prompt[:_MAX_PROMPT], view.open_counts(db)
    rules, rest = (
        [kind for kind in kinds if kind in present] for kinds in (_RULES, KINDS.keys() - {*_RULES, "handoff"})
    )
    if not rules + rest:
        return []
    from passdown.search.ranking import matching_each

    few = sum(present[kind] for kind in rules) <= _FEW_RULES
    matched = matching_each(db, prompt, _LOOKED_AT, [() if few else rules, rest])
    ruling, others = ([note for note, _, _ in each] for each in matched)
    ruling = _likeliest(prompt, view.all_in_force(db, rules)) if few and rules else ruling
    return [*_strong(db, prompt, rules, ruling), *_strong(db, prompt, rest, others)[:PER_PROMPT]]


def everywhere(workspace: Workspace, choose: Callable[[Database], list[Note]]) -> list[Note]:
    """What is chosen of our notes, and then of linked memories, without their repeats of ours."""
    ours = choose(workspace.log.db) if view.last_position(workspace.log.db) else []
    if not workspace.project.has_links:
        return ours
    from passdown.memory import linked

    if not (theirs := linked.notes(workspace, choose)):
        return ours
    from passdown.search.duplicates import echoes

    repeats = echoes(ours, theirs)
    return [*ours, *(note for note in theirs if note.id not in repeats)]


def has_notes(workspace: Workspace) -> bool:
    return bool(view.last_position(workspace.log.db)) or workspace.project.has_links


def worth_telling(workspace: Workspace, notes: Sequence[Note], paths: Sequence[str] = ()) -> list[Note]:
    """Without what the code has left behind, and the rules that the caller's harness tells it from their file."""
    if any(note.anchors for note in notes):
        from passdown.memory.notes.staleness import Tree, is_told_though_stale

        tree = Tree.of(workspace)
        notes = [note for note in notes if is_told_though_stale(note) or not tree.change(note)]
    is_exported = notes and os.path.exists(os.path.join(workspace.project.root, EXPORTED_RULES))
    if not (is_exported or any(map(is_from_instructions, notes))):
        return [*notes]
    from passdown.brief.loaded import InContext
    from passdown.brief.rule_files import RuleFiles

    in_context, files = InContext(workspace), RuleFiles(workspace)
    return [
        note
        for note in notes
        if not (in_context.holds(note, paths) or files.dropped(note)) or (paths and is_binding(note))
    ]


def unseen(notes: Sequence[Note], seen: Collection[str]) -> list[Note]:
    return [note for note in notes if note.id not in seen][:PER_PROMPT]


def among(db: Database, prompt: str, notes: Sequence[Note]) -> list[Note]:
    """Those of a few notes from outside the store that match as strongly."""
    from passdown.text import words

    prompt = prompt[:_MAX_PROMPT]
    starts = _starts(words.stems(prompt))
    near = [note for note in notes if sum(s in f"{note.text} {note.why} {note.files}".lower() for s in starts) > 1]
    return _strong(db, prompt, _RULES, near)[:PER_PROMPT]


def on_files(
    db: Database,
    paths: Sequence[str],
    moves: Mapping[str, str],
    kinds: Sequence[str] = tuple(KINDS),
    each: int = 200,
    but: Collection[str] = (),
) -> list[Note]:
    """Notes in force on these files, on a folder above them or on a glob that takes them in; the weightiest first."""
    keys = {"/".join(parts[:n]) for parts in (path.split("/") for path in paths) for n in range(1, len(parts) + 1)}
    keys |= {pattern for path in paths for pattern in view.globs(db, path) if matches(path, pattern)}
    arrived = [old.partition("\0") for old, new in moves.items() if any(matches(path, new) for path in paths)]
    found = view.on_paths(db, keys | {old for old, _, symbol in arrived if not symbol}, kinds, each, but)
    for old, _, symbol in (each for each in arrived if each[2]):
        from passdown.memory.notes.moves import names_in

        found += (row for row in view.on_paths(db, [old], kinds, each) if symbol in names_in(from_view(row[2]), old))
    found = sorted(dict.fromkeys(found), key=lambda row: -row[1])
    return sorted((from_view(row[2]) for row in found), key=lambda note: kinds.index(note.kind))


def for_files(db: Database, paths: Sequence[str], moves: Mapping[str, str], but: Collection[str] = ()) -> list[Note]:
    """Those that an agent is told unasked."""
    return on_files(db, paths, moves, _FILE_KINDS, 40, but)


def is_binding(note: Note) -> bool:
    """Whether an exclusion names its paths outright. A path that its prose merely mentions never stops an edit."""
    return note.kind == "exclusion" and (bool(note.files) or is_one_path(note))


def outranking(db: Database, quoted: str, ids: Sequence[str], since: float) -> list[Note]:
    """Decisions and rules, recorded after a quotation, that name its source or are mostly in its words."""
    if not view.last_position(db):
        return []
    from passdown.search import ranking
    from passdown.text import words
    from passdown.text.everyday import is_everyday

    said, marks = words.stems(quoted), [id[:7] for id in ids if len(id) > 20]

    def speaks_of_it(note: Note) -> bool:
        own = {stem for stem in words.stems(note.text) if not is_everyday(stem)} - {"not"}
        return len(own & said) >= max(2, len(own) / 2) or any(mark in f"{note.text} {note.why}" for mark in marks)

    kinds = ("decision", "constraint", "exclusion", "fact")
    found = ranking.matching_notes(db, f"{' '.join(marks)}. {quoted}", 4 * _LOOKED_AT, ranking.QUICK, kinds)
    return [note for note, at, _ in found if at > since and speaks_of_it(note)][:2]
