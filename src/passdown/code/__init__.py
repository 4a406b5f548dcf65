"""The code and its history in git: paths, symbols, renames, diffs and branches."""
