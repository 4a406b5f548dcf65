"""Instruction files, such as `AGENTS.md`: which files they are, where each applies, and the rules that it holds."""
