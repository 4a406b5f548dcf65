"""The rules that act, and trying a trigger before it is saved."""

from passdown import Note, Proposal
from passdown.api import Passdown
from passdown.base.errors import InvalidInput, NotFound
from passdown.base.values import Json
from passdown.memory import trigger
from passdown.memory.trigger import MOMENTS, Trigger
from passdown.web.pages.listing import MISTYPED, Given, paged


def trigger_in(form: Given) -> Trigger | None:
    """A form with no such fields leaves the trigger of the note that it replaces."""
    if "needs" not in form:
        return None
    moment = form.get("moment", "")
    if (pattern := form.get("pattern", "")) and moment not in MOMENTS:
        raise InvalidInput("choose what the pattern is to match")
    named = {moment: pattern} if pattern else {}
    return trigger.given(
        named | {"unless": form.get("unless"), "needs": form["needs"], "judged": bool(form.get("judged"))}
    )


def paths_in(form: Given) -> list[str]:
    return [path.strip() for path in form.get("paths", "").split("\n") if path.strip()]


def rules(memory: Passdown, given: Given) -> Json:
    found = memory.rules()
    return {"listing": paged(given, lambda limit, offset: found[offset : offset + limit]), "total": len(found)}


def rule(memory: Passdown, given: Given) -> Json:
    """Of any note or proposal, since each can be given a trigger. With a form, that is tried too."""
    record = next(iter(memory.rules(given["id"])), None)
    found = record.note if record else memory.show(given["id"]).subject
    if not isinstance(found, Note | Proposal):
        raise NotFound(f"{given['id']} is not a rule")
    note, ended = found.as_note() if isinstance(found, Proposal) else found, found.status not in ("open", "proposed")
    values: Json = {"record": record, "note": note, "draft": note, "ended": ended and found.status}
    if "needs" not in given:
        return values
    try:
        values["draft"] = draft = note._replace(trigger=trigger_in(given), files=paths_in(given))
        return values | {"tried": memory.replay(trial=draft)}
    except MISTYPED as error:
        return values | {"problem": str(error)}
