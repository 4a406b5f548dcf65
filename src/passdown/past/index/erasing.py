"""Takes out of the index whatever the policy does not allow. The caller holds its lock."""

from typing import get_args

from passdown.activity.policy import Policy
from passdown.activity.state import Progress
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.values import key_of
from passdown.past import access
from passdown.past.index import conversations
from passdown.past.index.conversations import BOOKMARK, ROOT, UNSCRUBBED
from passdown.past.index.entries import entry
from passdown.past.talk import Talk, from_body
from passdown.store.past import Kind, PastFile, Row
from passdown.store.sqlite import delete_database
from passdown.transcripts.speakers import is_persons

RULES = 6  # raise it when everything must be indexed again


def root_of(past: PastFile, project: Project, id: str) -> str:
    return past.get(ROOT + id) or project.main_root


def conform(project: Project, past: PastFile, policy: Policy) -> None:
    """It is one transaction, which also notes that the file must be scrubbed."""
    talks = past.newest("conversation")
    rules, reach = key_of(RULES, policy.patterns), key_of(sorted(policy.enforced().trees.items()))
    with past.db.transaction():
        closed = [row.id for row in talks if policy.erases(root_of(past, project, row.id), row.at)]
        erased = conversations.remove(past, closed) + past.remove(sorted(policy.kept_out.ids))
        is_stricter = past.get("rules") not in (None, rules)
        if is_stricter:
            past.set("tips", "")
            past.remove([*past.ids("commit"), *past.ids("document")])
            for kind in get_args(Kind):
                for id in past.versions(kind):
                    past.mark_read(kind, id, None)
        if is_stricter or past.get("reach") != reach:
            past.set("transcripts", "")
        if is_stricter or (past.get("cleaned by") or "") != policy.key:
            for row in past.newest("conversation"):
                _clean(past, row, policy, root_of(past, project, row.id), anew=is_stricter)
            erased = True
        if erased:
            past.drop_all(BOOKMARK)
            past.drop("outline")
            past.set(UNSCRUBBED, "yes")
        for name, value in (("rules", rules), ("reach", reach), ("cleaned by", policy.key)):
            past.set(name, value)


def _clean(past: PastFile, row: Row, policy: Policy, root: str, *, anew: bool) -> None:
    """What has outlived its transcript cannot be read again, so what was kept of it is cleaned."""
    old, hides = from_body(past.body(row.n)), policy.privacy(root).hides

    def clean(text: str) -> str:
        return policy.clean(mask(text)[0], root)

    kept = [at for at, turn in enumerate(old.turns) if turn.who != "person" or is_persons(turn.text)]
    turns = [old.turns[at] for at in kept]
    turns = [t._replace(text=clean(t.text), files=[path for path in t.files if not hides(path)]) for t in turns]
    places = {at: now for now, at in enumerate(kept) if turns[now].text == old.turns[at].text}
    solved = [s._replace(first=places[s.first], last=places[s.last]) for s in old.solved if {*s[1:]} <= places.keys()]
    checks = {check: passed for check, passed in old.checks.items() if clean(check) == check}
    work = Progress.from_json(old.work).cleaned(policy, root).to_json()
    failure, commits = ([*map(clean, texts)] for texts in (old.failure, old.commits))
    new = Talk(old.harness, old.branch, turns, checks, solved, work, failure, commits)
    if not conversations.is_worth_keeping(new):
        conversations.remove(past, [row.id])
    elif anew or new != old:
        past.put([entry(row.id, row.at, row.instance, new)])


def scrub(project: Project, past: PastFile) -> None:
    if past.get(UNSCRUBBED):
        delete_database(project.file(access.VECTORS))
        past.scrub()
        past.drop(UNSCRUBBED)
