"""Plain records, paths and syntax. Standard library only: the hooks import this on every call."""
