"""Cursor, as its maker documents it."""
