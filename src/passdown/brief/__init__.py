"""Choosing what an agent is told, and fitting it into a budget."""
