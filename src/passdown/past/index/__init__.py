"""Brings the index of the past up to date."""
