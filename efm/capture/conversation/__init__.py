"""Harvest: what somebody marked on purpose in a conversation."""
