"""Forgetting: finding what an id names, and making every local store obey the ledger and the settings."""
