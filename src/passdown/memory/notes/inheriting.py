"""What a correction, a repeat or a merge takes over from the notes before it. Pure."""

from collections.abc import Sequence

from passdown.base.strings import check_text
from passdown.memory.note import TRIED, Note


def inheriting(note: Note, old: Sequence[Note], *, files: bool) -> Note:
    alike = [note, *(replaced for replaced in old if replaced.kind == note.kind)]
    return note._replace(
        files=note.files or list(dict.fromkeys(path for replaced in old for path in replaced.files if files)),
        pinned=any(each.pinned for each in (note, *old)),
        to=next((each.to for each in alike if each.to), None),
        resolution=next((TRIED for each in alike if each.resolution == TRIED), None),
        trigger=next((each.trigger for each in (note, *old) if each.trigger), None),
        taught=[*note.taught, *(who for each in old for who in each.taught)],
        command=next((each.command for each in alike if each.command), None),
        origin=next((each.origin for each in alike if each.origin and (each is note or each.kind == "lesson")), None),
    )


def reasons(*given: str | None) -> str | None:
    """All of them, each once."""
    kept = ""
    for why in filter(None, given):
        if f"\n{why}\n" not in f"\n{kept}\n":
            kept = why if why.startswith(f"{kept}\n") else f"{kept}\n{why}".lstrip("\n")
    return check_text(kept, "the reasons together") if kept else None
