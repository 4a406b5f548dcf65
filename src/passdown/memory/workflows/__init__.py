"""The steps of a workflow, and their artifacts."""
