"""Reads what a brief may need. The cost of every read is bounded, however large the store."""

import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from passdown.base.clock import DAY, epoch
from passdown.base.globs import matches
from passdown.brief.loaded import InContext
from passdown.brief.material import Candidate, Material
from passdown.brief.ranking import areas
from passdown.brief.rule_files import RuleFiles
from passdown.brief.work import RECENT_WORK, Work
from passdown.memory import task
from passdown.memory.branches import Branches
from passdown.memory.claims import Claims
from passdown.memory.note import INSTRUCTIONS, KINDS, Note, from_view, path_key, paths_in
from passdown.memory.notes.staleness import Tree, is_told_though_stale
from passdown.memory.notes.team import CROSS_READS
from passdown.memory.task import Task
from passdown.memory.tasks.situation import restore
from passdown.memory.workspace import Workspace
from passdown.provenance.workset import Workset, affinity
from passdown.search import ranking
from passdown.search.contradictions import disagreeing
from passdown.store import notes as note_view
from passdown.store import tasks as task_view
from passdown.store.sqlite import Database

_LIVE = 12
_LISTED_TASKS = 8
_NEWEST_QUEUED = 200
_PATHS_IN_AN_AREA = 500
_IMPORTED_RULES = 200


def _task(workspace: Workspace, task_id: str | None) -> Task | None:
    return task.from_state(task_id, workspace.state(f"task:{task_id}")) if task_id else None


def situation(workspace: Workspace, role: str | None, task_name: str | None) -> Material:
    db, caller, claims = workspace.log.db, workspace.caller(), Claims(workspace)
    role, role_basis, task_id, basis, mine, here, workset = restore(workspace, role, task_name)
    in_hand = _task(workspace, task_id)
    adopted = [note for note in mine if note.to in (role, None) and (in_hand or len({n.task for n in mine}) == 1)]
    others = [] if in_hand else here or task_view.started(db)
    lineage = claims.ancestors(in_hand.id) if in_hand else []
    follow_ups = task_view.found_during(db, in_hand.id, _NEWEST_QUEUED) if in_hand else []
    return Material(
        role=role,
        role_basis=role_basis,
        task=in_hand,
        task_basis=basis,
        handoffs=adopted,
        unadopted=[note for note in mine if note not in adopted],
        other_tasks=[found for id in others[:_LISTED_TASKS] if (found := _task(workspace, id))],
        other_task_count=len(others),
        tasks_elsewhere=not here,
        ancestors=[found for id in lineage[:2] if (found := _task(workspace, id))],
        waiting_on=[id for id, s in task_view.statuses(db, in_hand.blocked_by).items() if s in task_view.OPEN]
        if in_hand
        else (),
        has_backlog=bool(task_view.count(db, [task_view.LATER], 1)),
        follow_ups=[found for id in follow_ups[:_LISTED_TASKS] if (found := _task(workspace, id))],
        lost=claims.lost(),
        holder=caller.key,
        folder="" if os.path.isabs(folder := workspace.project.relative(".")) or folder == "." else folder,
        affinity=affinity(Workset(focus=task_id, ancestors={task_id or "": lineage})) | affinity(workset),
    )


def with_surroundings(workspace: Workspace, material: Material, *, own_work: bool, step: int | None) -> Material:
    """Adds the role's own state, the workflow, and where conversations on this branch stopped."""
    caller = workspace.caller()
    if material.role:
        state = workspace.state(f"role:{material.role}")
        material = material._replace(handoff_to=state.fields.get("handoff_to"), active_files=state.values("files"))
    if material.task and material.task.workflow:
        from passdown.memory.workflows import stepping

        workflow = stepping.load(workspace, material.task.id)
        for_role = (
            s.number for s in workflow.steps if s.number in workflow.steps_ready and s.agent.lower() == material.role
        )
        step = step or next(for_role, workflow.current_step)
        material = material._replace(workflow=workflow, step=step, damaged=stepping.problems(workspace, workflow))
    if not (workspace.settings.trail and workspace.may_recall()):
        return material
    work, own, family = (
        Work(workspace, time.time() - RECENT_WORK),
        workspace.trail.get(caller.key),
        (caller.key, caller.parent),
    )
    others = [
        (id, state)
        for position, (id, state) in enumerate(work.here(family))
        if position == 0
        or state.liveness == "live"
        or (state.work.check and state.work.check.failed)
        or state.work.todos
    ][:3]
    live = [known for known in workspace.trail.live(_LIVE) if known[0] not in (*family, *dict(others))]
    mine = [(caller.key, own)] if own_work and own.seen else []
    found = work.described([*others, *live, *mine])
    elsewhere = found[len(others) : len(others) + len(live)]
    return material._replace(
        own_work=found[-1] if mine else None,
        others_work=found[: len(others)],
        at_work=[each for each in elsewhere if each.goal or each.files or each.worktree != workspace.project.root][:5],
    )


def files_in_hand(material: Material) -> list[str]:
    named = [*material.active_files, *(material.own_work.files if material.own_work else ())]
    if material.task:
        named += [
            *material.task.files[-30:],
            *paths_in(" ".join([*material.task.reference_files[:30], material.task.request])),
        ]
    return list(dict.fromkeys(map(path_key, named)))[:60]


def _paths_near(db: Database, material: Material, moves: Mapping[str, str]) -> set[str]:
    """As notes may name them: the files in hand, the folders above them, and what lies in the agent's own folder."""
    files = [*files_in_hand(material), *filter(None, [material.folder])]
    near = {"/".join(parts[:n]) for parts in (path.split("/") for path in files) for n in range(1, len(parts) + 1)}
    near.update(pattern for path in files[:10] for pattern in note_view.globs(db, path) if matches(path, pattern))
    for area in areas(material.folder, material.own_work.files if material.own_work else ()):
        near.update(note_view.paths_under(db, area, _PATHS_IN_AN_AREA))
    return near | {old for old, new in moves.items() if new in near}


def _newest(
    db: Database, kind: str, task_id: str | None, most: int, loaded: Mapping[str, str]
) -> tuple[list[note_view.Found], bool]:
    """Those that are not loaded, and whether there may be more. An import makes many rules at once, of which the
    newest are no better than the rest, so more are read where it has.
    """
    rows = note_view.newest_open(db, kind, task_id, most + len(loaded))
    if kind == "constraint" and len(rows) >= most and any(INSTRUCTIONS in row[2] for row in rows):
        most += _IMPORTED_RULES
        rows = note_view.newest_open(db, kind, task_id, most + len(loaded))
    rows = [row for row in rows if not loaded or from_view(row[2]).id not in loaded][:most]
    return rows, len(rows) == most


def with_notes(
    workspace: Workspace,
    material: Material,
    query: str | None,
    budget: int,
    outside: Sequence[Note],
    in_context: InContext,
    rule_files: RuleFiles,
) -> Material:
    """Adds the notes that could earn a place. `outside` are those from beyond the project's store.

    Notes that the harness tells by itself take no place, and do not count as left out.
    """
    db, depth, counts = (workspace.log.db, max(20, budget // 60), note_view.open_counts(workspace.log.db))
    pins, unread = note_view.flagged(db, note_view.PINNED), Counter[str]()
    tree, loaded = Tree.of(workspace), in_context.among_newest(db)
    rows = pins[: 10 * depth] + note_view.on_paths(db, _paths_near(db, material, tree.moves), list(KINDS), depth)
    unread["pin"] = len(pins[10 * depth :])
    for kind in counts.keys() & KINDS.keys() - {"handoff"}:
        for task_id in [None, *material.affinity]:
            most = depth * (4 if kind == "exclusion" else 2 if task_id else 1)
            told = 0 if task_id else sum(each == kind for each in loaded.values())
            newest, is_cut = _newest(db, kind, task_id, most, loaded if told else {})
            rows += newest
            if is_cut and kind in ("exclusion", "constraint", "failure"):
                unread[kind] += note_view.count_open(db, kind, task_id) - len(newest) - told
        if material.folder and counts[kind] > depth:  # the newest may all be about other parts
            rows += note_view.newest_on_no_file(db, kind, depth)
        if kind in ("failure", "decision", "lesson") and not material.task:
            rows += note_view.open_of_any_task(db, kind, depth, ended=kind != "failure" or material.tasks_elsewhere)
        for role in filter(None, (material.role, CROSS_READS.get(material.role or ""))):
            rows += note_view.newest_of_role(db, role, kind, 5)
    found = {
        note.id: Candidate(note, at)
        for note, at in ((from_view(row[2]), row[1]) for row in {row[0]: row for row in rows}.values())
    }
    about = query or " ".join(
        [*(note.text for note in material.handoffs), task.text_of(material.task) if material.task else ""]
    )
    matched = (
        ranking.matching_notes(db, about, 2 * depth, ranking.THOROUGH if query else ranking.GLANCE)
        if about.strip()
        else []
    )
    found |= {note.id: Candidate(note, at, score / matched[0][2]) for note, at, score in matched}
    loaded |= {id: each.note.kind for id, each in found.items() if id not in loaded and in_context.holds(each.note)}
    candidates = [each for id, each in found.items() if each.note.kind != "handoff" and id not in loaded]
    notes = [candidate.note for candidate in candidates]
    aside, rivals = Branches(workspace).aside(notes), disagreeing(workspace, notes)
    stale = {note.id: tree.staleness(note) for note in notes if note.anchors}
    outdated = {n.id for n in notes if (stale.get(n.id) and not is_told_though_stale(n)) or rule_files.dropped(n)}
    # One that a query matches has been asked for.
    outdated -= {each.note.id for each in candidates if query and each.match and stale.get(each.note.id)}
    candidates = [each for each in candidates if each.note.id not in outdated]
    statuses = task_view.statuses(db, list({c.note.task for c in candidates if c.note.task}))
    if workspace.project.has_links:
        from passdown.brief import linked

        material = material._replace(linked=linked.gather(workspace, about, bool(query), depth))
    return material._replace(
        candidates=[
            *(
                Candidate(
                    tree.followed(note),
                    at,
                    match,
                    stale.get(note.id),
                    aside.get(note.id),
                    rivals.get(note.id, ()),
                    rule_files.hold(note),
                )
                for note, at, match, *_ in candidates
            ),
            *(Candidate(n, epoch(n.created_at)) for n in outside),
        ],
        open_tasks=frozenset(id for id, status in statuses.items() if status in task_view.OPEN),
        open_notes=sum(counts.values()) + len(outside) - len(loaded) - len(outdated),
        outdated=len(outdated),
        file_rules=rule_files.for_brief(
            [*files_in_hand(material), *[f"{material.folder}/."] * bool(material.folder)],
            in_context,
            [each.note for each in candidates],
        ),
        unread=+unread,
        latest=time.time() + DAY,
        asked=bool(query),
    )
