"""The event log and its views: SQLite, PostgreSQL and exchange through git."""
