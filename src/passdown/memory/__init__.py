"""Tasks, notes, roles, workflows and claims: their events and folds."""
