"""Embedders and language models, each a thin adapter."""
