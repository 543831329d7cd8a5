"""Entries that wait for a person: checking them, keeping them, approving and rejecting."""
