"""The files that define a workflow, and those that it starts from or fills in."""
