"""Who is writing, and pure analyses of who wrote."""
