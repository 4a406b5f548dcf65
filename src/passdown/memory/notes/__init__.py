"""Notes, the proposals that may become notes, and the memories of roles."""

from passdown.moved import forwarding

__getattr__ = forwarding(__name__)
