"""Where the first release kept the argument and the result of `Passdown.observe`."""

from passdown.activity.activity import Activity, Reply

__all__ = ["Activity", "Reply"]
