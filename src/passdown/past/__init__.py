"""Commits, conversations and decision documents: indexing them, and recalling what decides the work in hand."""

AGREED = "past-on"  # a file in the store's folder, which `init` makes when it has said what is kept
