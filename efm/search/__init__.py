"""Answering a query: finding entries, ranking them, and following their links."""
