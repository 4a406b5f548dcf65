"""Which notes belong in a brief, in what order, and why. Pure."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from passdown.base.clock import DAY
from passdown.base.globs import fixed_start, matches
from passdown.brief.lines import (
    ASIDE,
    ASKED_FOR,
    DEAD_ENDS,
    DESCRIPTIONS,
    ELSEWHERE,
    PERSONAL,
    PINNED,
    PROHIBITIONS,
    RULES,
)
from passdown.brief.material import Candidate, Material
from passdown.brief.rule_files import forbids
from passdown.memory.note import KINDS, Note, is_from_instructions, path_key
from passdown.memory.notes.team import CROSS_READS

_HALF_LIFE = 30 * DAY
_OUTLIVE_THEIR_TASK = ("decision", "lesson", "failure")


class Ranked(NamedTuple):
    priority: int  # lower goes first
    score: float
    reasons: list[str]
    candidate: Candidate


def rank(material: Material, files: Collection[str]) -> list[Ranked]:
    dated = (candidate.at for candidate in material.candidates if candidate.at <= material.latest)
    newest = max(dated, default=0.0)  # not one from a fast clock, beside which all others would be old
    near = areas(material.folder, material.own_work.files if material.own_work else ())
    ranked = (_judge(candidate, material, files, near, newest) for candidate in material.candidates)
    return sorted(filter(None, ranked), key=lambda r: (r.priority, -r.score, -r.candidate.at, r.candidate.note.id))


def _belongs(candidate: Candidate, material: Material, on_files: bool) -> bool:
    """Another task's constraints would mislead, and its other notes need a reason to be here."""
    note = candidate.note
    if note.kind not in KINDS:
        return False
    if note.task is None or note.task in material.affinity or note.pinned or (material.asked and candidate.match):
        return True
    if note.kind not in _OUTLIVE_THEIR_TASK:
        return False
    if on_files or (note.kind == "failure" and note.role and note.role == material.role and material.task is None):
        return True
    if note.task in material.open_tasks:
        return material.task is None and note.kind == "failure" and not material.tasks_elsewhere
    return material.task is None or candidate.match > 0


def _judge(
    candidate: Candidate, material: Material, files: Collection[str], near: Collection[str], newest: float
) -> Ranked | None:
    note = candidate.note
    own = [path_key(path) for path in note.files[:20]]
    on_files = any(path in files or any(matches(file, path) for file in files) for path in own)
    nearby = any(_overlaps(path, area) for path in own for area in near)
    if not _belongs(candidate, material, on_files):
        return None
    closeness = material.affinity.get(note.task or "", 0.0)
    signals = {
        "on the task in hand" if closeness == 1 else "on a parent task": 4 * closeness**2,
        "matches the query" if material.asked else "matches the task's words": (6 if material.asked else 2)
        * candidate.match,
        "on a file in hand": 1.5 * on_files,
        "in your part of the project": 1.0 * nearby,
        "from your role": 0.6 * (note.role is not None and note.role == material.role),
        "from a role that yours reads": 0.4
        * (note.role is not None and note.role == CROSS_READS.get(material.role or "")),
        "a pinned rule": 2 * (note.pinned and note.kind in ("constraint", "failure")),
        "recent": 0.7 * 0.5 ** (max(newest - candidate.at, 0) / _HALF_LIFE),
    }
    reasons = [f"open {note.kind}", *(name for name, weight in signals.items() if weight >= 0.35)]
    reasons += [f"linked from {note.source}"] * bool(note.source)
    score = sum(signals.values())
    if candidate.stale:
        score = score * 0.4 - 1
        reasons.append(f"possibly stale: {candidate.stale}")
    priority = _priority(note, asked_for := material.asked and candidate.match > 0)
    is_sure = note.pinned or note.kind == "exclusion" or asked_for or closeness == 1
    if candidate.aside:
        score -= 2
        reasons.append(f"from the {candidate.aside.words}")
        priority = priority if is_sure or (note.kind == "constraint" and not candidate.aside.is_abandoned) else ASIDE
    elif (
        (material.folder or is_from_instructions(note)) and own and not (nearby or on_files or is_sure or note.personal)
    ):
        reasons.append("about another part of the project")
        priority = max(priority, ELSEWHERE)
    if candidate.is_copy and not is_sure:
        elsewhere = note.kind != "constraint" or priority == ELSEWHERE
        priority = DESCRIPTIONS if elsewhere else PROHIBITIONS if forbids(note) else RULES
    return Ranked(priority, score, reasons + ["pinned"] * note.pinned, candidate)


def areas(folder: str, touched: Sequence[str]) -> list[str]:
    """The parts of a repository that an agent is at work in: where it started, and the folders of what it changed."""
    return list(dict.fromkeys(filter(None, (folder, *(path.rpartition("/")[0] for path in touched[:10])))))


def _overlaps(path: str, area: str) -> bool:
    """A glob that starts with a star reaches every part."""
    fixed = fixed_start(path)
    return f"{area}/".startswith(fixed if fixed != path else f"{path}/") or path.startswith(f"{area}/")


def _priority(note: Note, asked_for: bool) -> int:
    priority = DEAD_ENDS if note.is_dead_end else KINDS[note.kind][1]
    if note.pinned:
        return min(priority, PINNED)
    if note.personal:
        return KINDS["lesson"][1] + 5 if note.origin else PERSONAL
    return min(priority, ASKED_FOR) if asked_for else priority
