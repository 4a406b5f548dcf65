"""Tasks, their backlog, and which one is in hand."""

from passdown.moved import forwarding

__getattr__ = forwarding(__name__)
