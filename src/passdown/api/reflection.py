"""Reflection, as the API offers it."""

from passdown.live.seeding import seed_trail
from passdown.reflect import reflection


class Reflection(reflection.Reflection):
    def seed_trail(self) -> int:
        """Read recent transcripts into the trail, so that the first brief says where their work stopped."""
        return seed_trail(self._workspace)
