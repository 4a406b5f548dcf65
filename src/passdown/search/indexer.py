"""Search as the memory uses it while writing. It loads nothing until then, since most hooks never write."""

from typing import TYPE_CHECKING

from passdown.store.sqlite import Database

if TYPE_CHECKING:
    from passdown.memory.note import Note


class Indexer:
    def words(self, text: str) -> str:
        from passdown.text.words import for_index

        return for_index(text)

    def close_decisions(self, db: Database, note: "Note") -> list["Note"]:
        """Open decisions about the same matter."""
        from passdown.search import ranking
        from passdown.text import words

        own = words.stems(note.text)
        hits = ranking.matching_notes(db, note.text, 8, ranking.GLANCE, ["decision"])
        return [n for n, _, _ in hits if n.id != note.id and words.is_close(own, words.stems(n.text))][:3]

    def rivals(self, db: Database, note: "Note") -> list["Note"]:
        from passdown.search.contradictions import contradicting

        return contradicting(db, note)
