"""Asking a language model, and what it is asked."""
