"""The SQLite projection of the log."""
