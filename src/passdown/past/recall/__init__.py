"""Searches the past, and chooses what to quote of it."""
