"""Keeping the history whole: sync, repair, forgetting, and work that was left unfinished."""
