"""Other projects' memories."""

from passdown.moved import forwarding

__getattr__ = forwarding(__name__)
