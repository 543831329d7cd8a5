"""Drafts, and the conversations, plans and documents that they come from."""
