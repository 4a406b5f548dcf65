"""The one tree of exceptions. Every message is written for the person or agent who caused it."""


class PassdownError(Exception):
    """Something Passdown refused or could not do. Nothing was half written."""


class InvalidInput(PassdownError):
    """An argument or a file is not acceptable."""


class NotFound(PassdownError):
    """No such id."""


class AmbiguousId(PassdownError):
    """A shortened id fits several things."""


class Conflict(PassdownError):
    """The present state forbids the change: a claim held, criteria unmet, a cycle."""


class StoreError(PassdownError):
    """The store is damaged, full, locked, too new or out of reach."""


class ReadOnlyStore(StoreError):
    """The store can be read here but not written."""
