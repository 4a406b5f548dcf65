"""The name of one agent's conversation."""

from passdown.base.values import key_of


def instance(harness: str, session: str) -> str:
    """Stands for a session in the history, and cannot be turned back into its id."""
    return key_of("instance", harness, session, length=24)
