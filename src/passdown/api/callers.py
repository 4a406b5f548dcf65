"""Where the first release kept the argument of `Passdown.acting`."""

from passdown.conversations.callers import Origin

__all__ = ["Origin"]
