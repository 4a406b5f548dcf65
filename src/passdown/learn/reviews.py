"""The review threads of merged pull requests, kept as conversations to learn from."""

import os
import time
from collections.abc import Iterator, Sequence

from passdown.activity.policy import Policy
from passdown.base import memo
from passdown.base.clock import DAY, stamp
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.strings import clip, count
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.learn.github import Client, Interrupted, repository_of
from passdown.memory.notes.proposal import PULL
from passdown.memory.workspace import Workspace
from passdown.past.talk import Talk, Turn

REVIEWS = "reviews.json"
_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")
_COMMENT = 4000  # characters


def _is_members(written: Json) -> bool:
    return written.get("author_association") in _MEMBERS and as_dict(written.get("user")).get("type") != "Bot"


def _turns(pull: Json, comments: Sequence[Json]) -> Iterator[Turn]:
    """Of each thread, what members wrote, and what another asked if a member then changed the code for it."""
    for first in (each for each in comments if not each.get("in_reply_to_id")):
        replies = [each for each in comments if each.get("in_reply_to_id") == first.get("id") and _is_members(each)]
        # GitHub stops placing a comment on the diff once its lines have changed.
        was_changed = first.get("subject_type") != "file" and first.get("line", first.get("position")) is None
        if _is_members(first) or (was_changed and (_is_members(pull) or replies)):
            path, code = as_text(first.get("path")), as_text(first.get("diff_hunk")).rpartition("\n")[2][:200]
            outcome = f"\n[a review of {path}; the code {'then changed' if was_changed else 'stayed as it was'}]"
            yield Turn("agent", 0, "", f"wrote in {path}: {code}", [path])
            for each in (first, *replies):
                line = each["id"] if isinstance(each.get("id"), int) else 0
                text = as_text(each.get("body"))[:_COMMENT] + (outcome if each is first else "\n[a reply]")
                yield Turn("person", line, as_text(each.get("created_at")), text, [path])


def _allowed(turns: Sequence[Turn], policy: Policy, root: str) -> list[Turn]:
    shown = (turn for turn in turns if not any(map(policy.privacy(root).hides, turn.files)))
    return [turn._replace(text=policy.clean(mask(turn.text)[0], root)) for turn in shown]


def fetch(workspace: Workspace) -> None:
    """The latest first, and each once. `complete` is how far a whole pass has got: the next looks no further."""
    project, policy = workspace.project, workspace.policy()
    kept = memo.load(path := project.file(REVIEWS))
    pulls, oldest = as_dict(kept.get("pulls")), stamp(max(time.time() - workspace.settings.past_days * DAY, 0))
    newest, before = as_text(kept.get("complete")), len(pulls)
    try:
        if not (project.git and (repository := repository_of(project.root))):
            return
        client = Client(repository)
        os.makedirs(project.folder, exist_ok=True)
        for pull in client.pages("pulls?state=closed&sort=updated&direction=desc"):
            if (updated := as_text(pull.get("updated_at"))) < max(as_text(kept.get("complete")), oldest):
                break
            newest, number = max(newest, updated), pull.get("number")
            if pull.get("merged_at") and isinstance(number, int) and f"{PULL}{number}" not in pulls:
                turns = list(_turns(pull, list(client.pages(f"pulls/{number}/comments"))))
                pulls[f"{PULL}{number}"] = _allowed(turns, policy, project.root)
                if len(pulls) % 20 == 0:  # so that a kill costs little
                    memo.save(path, kept | {"pulls": pulls})
        kept["complete"] = newest
    except Interrupted as error:
        workspace.tell(f"the next `learn` goes on with the reviews: {clip(mask(str(error))[0], 300)}")
    if len(pulls) > before:
        workspace.tell(f"read the reviews of {count(len(pulls) - before, 'merged pull request')}, through gh")
    memo.save(path, kept | {"pulls": pulls})


def _kept(project: Project) -> dict[str, list[Turn]]:
    pulls = as_dict(memo.load(project.file(REVIEWS)).get("pulls"))
    return {id: [Turn(*turn) for turn in as_list(turns)] for id, turns in pulls.items()}


def talks(workspace: Workspace) -> dict[str, Talk]:
    if not workspace.may_recall():
        return {}
    oldest = stamp(max(time.time() - workspace.settings.past_days * DAY, 0))
    recent = {id: turns for id, turns in _kept(workspace.project).items() if any(turn.at > oldest for turn in turns)}
    return {id: Talk("", "", turns, {}, ()) for id, turns in recent.items()}


def conform(project: Project, policy: Policy) -> None:
    if kept := memo.load(project.file(REVIEWS)):
        pulls = {id: _allowed(turns, policy, project.main_root) for id, turns in _kept(project).items()}
        memo.save(
            project.file(REVIEWS), {} if policy.erases(project.main_root, time.time()) else kept | {"pulls": pulls}
        )
