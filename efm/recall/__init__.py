"""Ranking, and what to deliver when."""
