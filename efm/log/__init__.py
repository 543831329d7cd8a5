"""The append-only log: the only code that touches its files."""
