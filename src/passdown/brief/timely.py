"""Notes for one moment: a prompt coming in, a file being touched, a command about to run."""

from collections.abc import Collection, Sequence

from passdown.base.globs import matches
from passdown.memory.note import Note, from_view, in_force, is_one_path, path_key
from passdown.store import notes as view
from passdown.store.sqlite import Database

PER_PROMPT, PER_FILE = 3, 6
_FILE_KINDS = ("exclusion", "failure", "constraint", "decision", "risk", "lesson")
_MAX_PROMPT = 2000
# Words of any programming chat. Sharing them with a note says nothing.
_COMMONPLACE = """add fix make use need want please let look see check run test file code change update work
    thing way new get set try help think know like good ok okay yes thank show tell go start one two issue
    problem error function write read right still now also well sure mean line time first last next done"""


def for_prompt(db: Database, prompt: str, seen: Collection[str]) -> list[Note]:
    """Only notes that match strongly: for most prompts, none."""
    from passdown.search import ranking, words

    prompt, commonplace = prompt[:_MAX_PROMPT], words.stems(_COMMONPLACE) | {"not"}
    asked = words.stems(prompt) - commonplace
    if not asked:
        return []
    strong: list[tuple[Note, frozenset[str]]] = []
    named = {path_key(word.strip("`'\"(),:?").rstrip(".")) for word in prompt.split()}
    common = None
    for note, _, _ in ranking.matching_notes(db, prompt, 10, ranking.QUICK):
        stems = words.stems(note.text)
        own = (stems | words.stems(note.why or "")) - commonplace
        shared = len(asked & own)
        # Two words in common can be chance unless they are much of both texts; the more there are, the less so.
        if fits := shared >= 2 and shared**2 >= max(0.25 * len(asked) * min(len(own), 25) ** 0.5, len(own) / 3):
            common = ranking.common_stems(db, prompt) if common is None else common
            fits = len(asked & own - common) >= 2 or shared >= max(4, 0.75 * min(len(asked), len(own)))
        fits = fits or not named.isdisjoint(note.files)
        if fits and note.kind != "handoff" and not any(words.says_the_same(stems, other) for _, other in strong):
            strong.append((note, stems))
    return in_force(db, [note for note, _ in strong[:PER_PROMPT] if note.id not in seen])


def on_files(db: Database, paths: Sequence[str]) -> list[Note]:
    """Notes in force on these files, on a folder above them or on a glob that takes them in; the latest first."""
    keys = {"/".join(parts[:n]) for parts in (path.split("/") for path in paths) for n in range(1, len(parts) + 1)}
    keys |= {pattern for pattern in view.globs(db) if any(matches(path, pattern) for path in paths)}
    found = sorted(view.on_paths(db, keys, 40), key=lambda row: -row[1])
    return in_force(db, [from_view(row[2]) for row in found])


def for_files(db: Database, paths: Sequence[str]) -> list[Note]:
    """Those that an agent is told unasked, the weightiest first."""
    notes = (note for note in on_files(db, paths) if note.kind in _FILE_KINDS)
    return sorted(notes, key=lambda note: _FILE_KINDS.index(note.kind))


def is_binding(note: Note) -> bool:
    """Whether an exclusion names its paths outright. A path that its prose merely mentions never stops an edit."""
    return note.kind == "exclusion" and (bool(note.files) or is_one_path(note))


def for_command(db: Database, command: str) -> list[Note]:
    """Lessons about what this command runs."""
    lessons = [from_view(row[2]) for row in view.flagged(db, view.ON_COMMAND, 200)]
    if not lessons:
        return []
    from passdown.activity.shell import signatures

    running = signatures(command)
    return [note for note in lessons if note.command in running]


def outranking(db: Database, quoted: str, ids: Sequence[str], since: float) -> list[Note]:
    """Decisions and rules, recorded after a quotation, that name its source or are mostly in its words."""
    if not view.last_position(db):
        return []
    from passdown.search import ranking, words
    from passdown.search.everyday import is_everyday

    said, marks = words.stems(quoted), [id[:7] for id in ids if len(id) > 20]

    def speaks_of_it(note: Note) -> bool:
        own = {stem for stem in words.stems(note.text) if not is_everyday(stem)} - {"not"}
        return len(own & said) >= max(2, len(own) / 2) or any(mark in f"{note.text} {note.why}" for mark in marks)

    found = ranking.matching_notes(db, f"{' '.join(marks)}. {quoted}", 8, ranking.QUICK)
    later = (
        note for note, at, _ in found if at > since and note.kind in ("decision", "constraint", "exclusion", "fact")
    )
    return in_force(db, list(filter(speaks_of_it, later)))[:2]
