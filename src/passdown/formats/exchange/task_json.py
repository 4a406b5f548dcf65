"""A task as `task.json`. Keys that have no field here are kept, and each known key keeps its spelling."""

import os
from collections import defaultdict

from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.strings import check_text, field_name
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.formats.document import Document, read_status, task_id_from
from passdown.memory.record import Record, item_key
from passdown.memory.task import MAPS, Task
from passdown.memory.tasks.details import KEYED, entry_key

# Each field, and the keys that may hold it; the first is the one written.
_TEXTS = {
    "feature": ("name", "feature", "title"),
    "status": ("status",),
    "request": ("objective", "description", "request"),
    "created_at": ("created_at", "created"),
    "parent": ("parent",),
}
_LISTS = {
    "context_files": "context_files",
    "reference_files": "reference_files",
    "criteria": "exit_criteria",
    "files": "files_created",
    "stories": "stories",
}
_REFERENCES = {"contracts": "contracts", "adrs": "related_adrs"}
_MET, VERSION = "exit_criteria_met", "passdown_version"


def read(found: Json, path: str) -> Document:
    keys = {field_name(key): key for key in found}
    left = dict(found)
    version = as_text(left.pop(VERSION, None))
    fields: Json = {"status": "in_progress"}
    sets: dict[str, Json] = defaultdict(dict)
    for field, names in _TEXTS.items():
        for key in (keys[name] for name in names if name in keys):
            if (isinstance(found[key], str) or field == "created_at") and str(found[key] or "").strip():
                raw = str(left.pop(key))
                fields[field] = {"status": read_status, "created_at": read_time, "parent": task_id_from}.get(
                    field, str
                )(raw)
                sets["spelling"][f"json:{field}"] = [key, raw if field == "status" else ""]
                break
    if not ({"feature", "request"} & fields.keys() or "id" in keys):
        raise InvalidInput("not a task: it has no id, name or objective")
    folder = os.path.basename(os.path.dirname(os.path.abspath(path)))
    id = task_id_from(str(left.pop(keys.get("id", ""), "") or found.get(keys.get("feature", "")) or folder).strip())
    fields["feature"] = fields.get("feature", id)
    fields["request"] = check_text(fields.get("request", fields["feature"]), "the objective")
    for name, key in ((name, keys[key]) for name, key in _LISTS.items() if key in keys):
        items = [found[key]] if isinstance(found[key], str) else as_list(found[key])
        texts = [as_text(item) or as_text(as_dict(item).get("path") or as_dict(item).get("text")) for item in items]
        sets[name] = {item_key(text): text for text in texts if text.strip()}
        if list(sets[name].values()) == found[key]:  # else it says more than the list can hold, and is kept as well
            del left[key]
    met = as_list(left.pop(_MET, None))
    sets["done"] = {key: text in met for key, text in sets["criteria"].items()}
    for name, labels in MAPS.items():
        for label in (label for label in labels if isinstance(found.get(keys.get(label, "")), str)):
            sets[name][label] = left.pop(keys[label])
    for name, key in ((name, keys[key]) for name, key in _REFERENCES.items() if key in keys):
        entries = [{k: v for k, v in as_dict(item).items() if isinstance(v, str)} for item in as_list(found[key])]
        sets[name] = {entry_key(name, entry): entry for entry in entries if KEYED[name][-1] in entry}
        if list(sets[name].values()) == found[key]:
            del left[key]
    sets["extra"] = left
    return Document(f"task:{id}", "task.json", fields, dict(sets), version=version or None)


def write(task: Task, state: Record) -> Json:
    spelling, written = state.entries("spelling"), dict[str, object](id=task.id)
    for field, names in _TEXTS.items():
        key, raw = spelling.get(f"json:{field}", (names[0], ""))
        if value := getattr(task, field):
            written[key] = raw if raw and read_status(raw) == value else value
    for name, key in (*_LISTS.items(), *_REFERENCES.items()):
        if (values := state.values(name)) or key in ("context_files", "reference_files", "exit_criteria"):
            written[key] = values
    if met := [criterion.text for criterion in task.exit_criteria if criterion.done]:
        written[_MET] = met
    return written | task.architecture | task.priorities | state.entries("extra")
